"""Small files that ask for too much. Each is refused by name, under a cap on memory, by the tool and by a Net."""

import os
import resource
import struct
import subprocess

import numpy as np
import onnx.parser
import pytest
from onnx import TensorProto, helper

HEAD = '<ir_version: 9, opset_import: ["": 17, "local": 1]>'
LOCAL = '<domain: "local", opset_import: ["": 17, "local": 1]>'


def graph(body, functions=""):
    return onnx.parser.parse_model(f"{HEAD} g (float[1] x) => (float[1] y) {{ {body} }} {functions}")


def with_shape(shape, body):
    return graph(f"s = Constant<value_ints={list(shape)}>() {body}")


def with_weights(dims, data=b""):
    model = graph("y = Add(x, w)")
    model.graph.initializer.append(TensorProto(name="w", data_type=TensorProto.FLOAT, dims=dims, raw_data=data))
    return model


def sparse_weights():
    model = graph("y = Add(x, w)")
    values = helper.make_tensor("w", TensorProto.FLOAT, [1], [1])
    indices = helper.make_tensor("i", TensorProto.INT64, [1], [0])
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [1 << 35]))
    return model


def field(number, payload):
    """Protobuf's own writer refuses to nest this deeply, and is slow on millions of fields."""
    size, length = len(payload), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def around(graph_bytes):
    return field(7, graph_bytes) + field(8, b"\x10\x11")


def nested_branches():
    inner = b""
    for _ in range(5000):
        inner = field(1, field(4, b"If") + field(5, field(1, b"then_branch") + field(6, inner) + b"\xa0\x01\x05"))
    return around(inner)


def calls_that_multiply(leaf="b = Neg(a)", levels=40):
    twice = [f"{LOCAL} F{i}(a) => (b) {{ t = local.F{i + 1}(a) b = local.F{i + 1}(t) }}" for i in range(levels)]
    return graph("y = local.F0(x)", " ".join(twice) + f"{LOCAL} F{levels}(a) => (b) {{ {leaf} }}")


def branches_that_multiply():
    """Each function puts the graph that it is given in both branches of the one that it passes on."""
    both = "c = Constant<value=bool {1}>() r = If<then_branch: graph = @g, else_branch: graph = @g>(c)"
    passing = [
        f"{LOCAL} F{i}<g>(a) => (b) {{ b = local.F{i + 1}<g = h () => (r) {{ {both} }}>(a) }}" for i in range(40)
    ]
    last = f"{LOCAL} F40<g>(a) => (r) {{ {both} }}"
    return graph("y = local.F0<g = h () => (r) { r = Neg(x) }>(x)", " ".join(passing) + last)


def nested_scans():
    def scan(level, body):
        return f"r{level} = Scan<num_scan_inputs=1, body = b (v{level}, e{level}) => (o{level}) {{ {body} }}>(x, z)"

    inner = scan(1, "o1 = Add(v1, e1)")
    return with_shape([16000], f"z = Expand(x, s) {scan(0, inner + ' o0 = Add(r1, v0)')} y = Neg(r0)")


def doubling_constants():
    steps = " ".join(f"c{i + 1} = Concat<axis=0>(c{i}, c{i})" for i in range(60))
    return graph(f"c0 = Constant<value_floats=[1.0, 2.0]>() {steps} y = Add(x, c60)")


def many_large_constants():
    steps = " ".join(f"c{i + 1} = Sin(c{i})" for i in range(20))
    return with_shape([1 << 30], f"c0 = ConstantOfShape(s) {steps} y = Add(x, c20)")


LARGEST = 2**63 - 1
ENDLESS = "body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) { d = Identity(c) w = Neg(v) }"
CASES = {
    "cycle": (lambda: graph("y = Add(x, t) t = Neg(y)"), "cycle"),
    "negative extent": (lambda: with_weights([-4]), "negative"),
    "overflowing extents": (lambda: with_weights([1 << 32, 1 << 32]), "out of range"),
    "large and empty": (lambda: with_weights([0, 1 << 62]), "elements in a tensor"),
    "too few bytes": (lambda: with_weights([1 << 28], b"1234"), "4 bytes"),
    "rank of weights": (lambda: with_weights([1] * 100_000, b"1234"), "32 axes"),
    "sparse weights": (sparse_weights, "computed constant"),
    "nodes": (lambda: around(field(1, b"") * 20_000_000), "1000000 nodes"),
    "nested branches": (nested_branches, "nested"),
    "recursion": (lambda: graph("y = local.F(x)", f"{LOCAL} F(a) => (b) {{ b = local.F(a) }}"), "nested"),
    "calls": (calls_that_multiply, "1000000 nodes"),
    "inlined bytes": (lambda: calls_that_multiply(f"b = Constant<value_ints={[1] * 50000}>()", 16), "inlined"),
    "branches": (branches_that_multiply, "1000000 nodes"),
    "rank of a result": (lambda: with_shape(range(100_000), "y = Unsqueeze(x, s)"), "32 axes"),
    "a large result": (lambda: with_shape([1 << 21, 1 << 21], "y = Expand(x, s)"), "elements in a tensor"),
    "more than fits": (lambda: with_shape([1 << 17, 1 << 17], "y = Expand(x, s)"), "allocate"),
    "a large constant": (lambda: with_shape([1 << 33], "c = ConstantOfShape(s) y = Add(x, c)"), "computed constant"),
    "doubling constants": (doubling_constants, "computed constant"),
    "many large constants": (many_large_constants, "constant folding"),
    "a large product": (
        lambda: with_shape([20000, 20000], "c = ConstantOfShape(s) p = MatMul(c, c) y = Add(x, p)"),
        "constant folding",
    ),
    "a long range": (lambda: with_shape([1 << 45], "o = Constant<value_int=1>() y = Range(o, s, o)"), "constant"),
    "a large resize": (lambda: with_shape([1 << 38], "y = Resize(x, , , s)"), "computed constant"),
    "a large pad": (lambda: with_shape([2**31 - 1] * 2, "y = Pad(x, s)"), "computed constant"),
    "a long shape": (
        lambda: with_shape([1 << 30], "c = ConstantOfShape<value=int64[1] {1}>(s) y = Reshape(x, c)"),
        "decides a shape",
    ),
    "a large window": (
        lambda: with_shape([1] * 5, f"r = Reshape(x, s) y = MaxPool<kernel_shape={[2048] * 3}, pads={[1024] * 6}>(r)"),
        "elements in a window",
    ),
    "an output's shape": (
        lambda: with_shape([1] * 3, f"r = Reshape(x, s) y = ConvTranspose<output_shape=[{-LARGEST}]>(r, r)"),
        "negative",
    ),
    "an output's padding": (
        lambda: with_shape([1] * 3, f"r = Reshape(x, s) y = ConvTranspose<output_padding=[{LARGEST}]>(r, r)"),
        "elements in a tensor",
    ),
    "unpooling": (
        lambda: with_shape([1] * 3, f"r = Reshape(x, s) y = MaxUnpool<kernel_shape=[{LARGEST}]>(r, s)"),
        "32768",
    ),
    "bands": (lambda: with_shape([LARGEST], "y = MelWeightMatrix(s, s, s, x, x)"), "out of range"),
    "nested scans": (nested_scans, "nested scans"),
    "a long loop": (lambda: with_shape([1 << 62], f"y = Loop<{ENDLESS}>(s, , x)"), "DNN_CUDA_LOOP_LIMIT"),
}


def refusal_of(*command, **environment):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    environment = os.environ | {"DNN_CUDA_FORCE": "reference"} | environment
    capped = None if "ASAN_OPTIONS" in environment else cap  # ASan reserves terabytes
    result = subprocess.run(command, env=environment, capture_output=True, text=True, preexec_fn=capped, check=False)
    assert result.returncode == 1, result.stderr[-500:]
    return result.stderr


@pytest.fixture(params=["tool", "net"])
def refusal(request, build, tmp_path):
    np.save(tmp_path / "input0.npy", np.ones(1, "f4"))
    path = tmp_path / "hostile.onnx"
    by_tool = [build / "bin/dnn-cuda", "run", path, "--input", f"x={tmp_path}/input0.npy", "--output", tmp_path]
    command = by_tool if request.param == "tool" else [build / "bin/run_net", path, "fp32", tmp_path, "x", "--", "y"]

    def refuse(**environment):
        message = refusal_of(*command, **environment)
        assert "hostile.onnx" in message
        return message

    return refuse


@pytest.fixture(params=CASES)
def cause(request, tmp_path):
    make, cause = CASES[request.param]
    model = make()
    (tmp_path / "hostile.onnx").write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return cause


def test_a_model_past_a_limit(refusal, cause):
    assert cause in refusal()


def test_a_file_that_is_too_long(refusal, tmp_path):
    with (tmp_path / "hostile.onnx").open("wb") as sparse:
        sparse.truncate(3 << 30)
    assert "bytes in an ONNX file" in refusal()


def test_a_loop_that_never_ends(refusal, tmp_path):
    onnx.save(graph(f"t = Constant<value=bool {{1}}>() y = Loop<{ENDLESS}>(, t, x)"), tmp_path / "hostile.onnx")
    assert "more than 1000 iterations" in refusal(DNN_CUDA_LOOP_LIMIT="1000")


@pytest.mark.parametrize("shape", ["(4294967296, 4294967296)", "(-1,)", "(1099511627776,)", str((1,) * 5000)], ids=len)
def test_an_array_past_a_limit(build, negation, tmp_path, shape):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}".encode()
    (tmp_path / "a.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(4))
    command = [build / "bin/dnn-cuda", "run", negation, "--input", f"x={tmp_path}/a.npy", "--output", tmp_path]
    assert "a.npy" in refusal_of(*command)
