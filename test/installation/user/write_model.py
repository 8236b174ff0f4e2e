import sys

import onnx.parser

GRAPH = '<ir_version: 8, opset_import: ["": 13]> g (float[2, 2] x) => (float y) { y = Det(x) }'
onnx.save(onnx.parser.parse_model(GRAPH), sys.argv[1])
