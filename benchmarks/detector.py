"""A detector with the layer shapes of YOLOv8n."""

import torch
from torch import Tensor, nn


def conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.SiLU())


def head(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(conv(inputs, width, 3), conv(width, width, 3), nn.Conv2d(width, width, 1))


class SplitBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, depth: int, residual: bool) -> None:
        super().__init__()
        half = outputs // 2
        self.enter, self.leave, self.residual = conv(inputs, outputs), conv((2 + depth) * half, outputs), residual
        self.inner = nn.ModuleList(nn.Sequential(conv(half, half, 3), conv(half, half, 3)) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        x = self.enter(x)
        parts = list(x.split(x.shape[1] // 2, 1))
        for block in self.inner:
            parts.append(parts[-1] + block(parts[-1]) if self.residual else block(parts[-1]))
        return self.leave(torch.cat(parts, 1))


class Detector(nn.Module):
    """For 640x640, box decoding included: the output is N x 84 x 8400."""

    def __init__(self) -> None:
        super().__init__()
        self.p3 = nn.Sequential(
            conv(3, 16, 3, 2),
            conv(16, 32, 3, 2),
            SplitBlock(32, 32, 1, True),
            conv(32, 64, 3, 2),
            SplitBlock(64, 64, 2, True),
        )
        self.p4 = nn.Sequential(conv(64, 128, 3, 2), SplitBlock(128, 128, 2, True))
        self.p5 = nn.Sequential(conv(128, 256, 3, 2), SplitBlock(256, 256, 1, True), conv(256, 128))
        self.pool, self.pooled, self.up = nn.MaxPool2d(5, 1, 2), conv(512, 256), nn.Upsample(scale_factor=2.0)
        widths = [(384, 128), (192, 64), (192, 128), (384, 256)]
        self.neck = nn.ModuleList(SplitBlock(inputs, outputs, 1, False) for inputs, outputs in widths)
        self.down = nn.ModuleList([conv(64, 64, 3, 2), conv(128, 128, 3, 2)])
        self.box = nn.ModuleList(head(channels, 64) for channels in (64, 128, 256))
        self.cls = nn.ModuleList(head(channels, 80) for channels in (64, 128, 256))
        self.expect = nn.Conv2d(16, 1, 1, bias=False)
        cells = [(x + 0.5, y + 0.5, 640 / n) for n in (80, 40, 20) for y in range(n) for x in range(n)]
        self.register_buffer("centres", torch.tensor(cells).T[None, :2].contiguous())
        self.register_buffer("strides", torch.tensor(cells).T[2:].contiguous())

    def forward(self, x: Tensor) -> Tensor:
        n = x.shape[0]
        p3 = self.p3(x)
        p4 = self.p4(p3)
        pyramid = [self.p5(p4)]
        for _ in range(3):
            pyramid.append(self.pool(pyramid[-1]))
        p5 = self.pooled(torch.cat(pyramid, 1))
        p4 = self.neck[0](torch.cat([self.up(p5), p4], 1))
        p3 = self.neck[1](torch.cat([self.up(p4), p3], 1))
        p4 = self.neck[2](torch.cat([self.down[0](p3), p4], 1))
        p5 = self.neck[3](torch.cat([self.down[1](p4), p5], 1))
        levels = zip(self.box, self.cls, (p3, p4, p5), strict=True)
        maps = [torch.cat([box(level), cls(level)], 1).reshape(n, 144, -1) for box, cls, level in levels]
        box, cls = torch.cat(maps, 2).split([64, 80], 1)
        distances = self.expect(box.reshape(n, 4, 16, 8400).transpose(1, 2).softmax(1))
        near, far = distances.reshape(n, 4, 8400).split(2, 1)
        low, high = self.centres - near, self.centres + far
        return torch.cat([torch.cat([(low + high) / 2, high - low], 1) * self.strides, cls.sigmoid()], 1)
