#pragma once

// The CUDA support layer. The library wrappers, csl/cudnn.hpp and csl/cublas.hpp, are included on their own.
#include "opencv2/dnn_cuda/csl/batch_buffer.hpp"
#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "opencv2/dnn_cuda/csl/event.hpp"
#include "opencv2/dnn_cuda/csl/graph.hpp"
#include "opencv2/dnn_cuda/csl/host_buffer.hpp"
#include "opencv2/dnn_cuda/csl/launch.hpp"
#include "opencv2/dnn_cuda/csl/memory.hpp"
#include "opencv2/dnn_cuda/csl/nvrtc.hpp"
#include "opencv2/dnn_cuda/csl/span.hpp"
#include "opencv2/dnn_cuda/csl/stream.hpp"
#include "opencv2/dnn_cuda/csl/tensor_map.hpp"
