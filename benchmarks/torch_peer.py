"""Compiled PyTorch as a peer: `torch_peer.py CASE fp16|fp32`.

It prints a line when it is ready, times itself once it reads a line, prints JSON, and stays until its input ends.
So several can compile at once and then be timed one at a time.
"""

import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable

import torch
import torch._inductor.config
from torch import nn
from zoo import Case


def fold_batch_norms(model: nn.Module) -> None:
    for parent in model.modules():
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm) is nn.BatchNorm2d and norm.num_features == conv.out_channels:
                setattr(parent, conv_name, nn.utils.fuse_conv_bn_eval(conv, norm))
                setattr(parent, norm_name, nn.Identity())


def median(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(200))


class Peer:
    """The network under torch.compile, with frozen weights and no TF32, replayed as a CUDA graph."""

    def __init__(self, case: Case, target: str) -> None:
        dtype = torch.half if target == "fp16" else torch.float
        layout = torch.channels_last if target == "fp16" else torch.contiguous_format
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True
        torch._inductor.config.layout_optimization = target == "fp16"
        torch._inductor.config.freezing = True
        model = case.build()
        torch.backends.mha.set_fastpath_enabled(True)
        fold_batch_norms(model)
        model = model.to("cuda", dtype, memory_format=layout)
        self.host = case.blob()
        self.blob = self.host.cuda()

        def run(x: torch.Tensor) -> torch.Tensor:
            return model(x.to(dtype, memory_format=layout) if x.is_floating_point() else x).float()

        # Kept, because it owns the weights that the graph reads.
        self.forward = torch.compile(run)
        self.graph = torch.cuda.CUDAGraph()
        with torch.no_grad():
            run(self.blob)  # some networks set up tables in their first call
            for _ in range(3):
                self.forward(self.blob)
            torch.cuda.synchronize()
            with torch.cuda.graph(self.graph):
                self.result = self.forward(self.blob)
        self.pinned_in, self.pinned_out = self.host.pin_memory(), self.result.cpu().pin_memory()

    def on_device(self) -> float:
        start, end = torch.cuda.Event(True), torch.cuda.Event(True)
        start.record()
        self.graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end))

    def from_host(self, staged: bool) -> float:
        start = time.perf_counter()
        self.blob.copy_(self.pinned_in.copy_(self.host) if staged else self.host, non_blocking=True)
        self.graph.replay()
        self.pinned_out.copy_(self.result)
        return 1000 * (time.perf_counter() - start)

    def time(self) -> dict[str, float]:
        """Host time is the better of a direct copy and of pinned staging on 8 threads."""
        torch.set_num_threads(8)
        host = min(median(lambda: self.from_host(False)), median(lambda: self.from_host(True)))
        return {"host_ms": host, "device_ms": median(self.on_device)}


if __name__ == "__main__":
    peer = Peer(Case.parse(sys.argv[1]), sys.argv[2])
    print("ready", flush=True)
    sys.stdin.readline()
    print(json.dumps(peer.time()), flush=True)
    sys.stdin.read()
