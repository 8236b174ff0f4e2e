#pragma once

// The field numbers of onnx.proto that we read.
namespace cv::dnn_cuda::onnx {

// clang-format off
namespace model_proto { inline constexpr int kGraph = 7, kOpsetImport = 8, kFunctions = 25; }
namespace opset_proto { inline constexpr int kDomain = 1, kVersion = 2; }
namespace graph_proto {
inline constexpr int kNode = 1, kInitializer = 5, kInput = 11, kOutput = 12, kSparseInitializer = 15;
}
namespace node_proto {
inline constexpr int kInput = 1, kOutput = 2, kName = 3, kOpType = 4, kAttribute = 5, kDomain = 7, kOverload = 8;
}
namespace function_proto {
inline constexpr int kName = 1, kInput = 4, kOutput = 5, kNode = 7, kOpsetImport = 9, kDomain = 10, kDefaults = 11,
                     kOverload = 13;
}
namespace attribute_proto {
inline constexpr int kName = 1, kFloat = 2, kInt = 3, kString = 4, kTensor = 5, kGraph = 6, kFloats = 7, kInts = 8,
                     kStrings = 9, kType = 20, kReference = 21, kSparseTensor = 22;
}
namespace tensor_proto {
inline constexpr int kDims = 1, kDataType = 2, kFloatData = 4, kInt32Data = 5, kInt64Data = 7, kName = 8, kRawData = 9,
                     kDoubleData = 10, kUInt64Data = 11, kExternalData = 13, kDataLocation = 14;
}
namespace sparse_proto { inline constexpr int kValues = 1, kIndices = 2, kDims = 3; }
namespace entry_proto { inline constexpr int kKey = 1, kValue = 2; }
namespace value_info_proto { inline constexpr int kName = 1, kType = 2; }
namespace type_proto {
inline constexpr int kTensor = 1, kSequence = 4, kMap = 5, kOptional = 9, kElementType = 1, kShape = 2;
}
namespace shape_proto { inline constexpr int kDim = 1, kDimValue = 1; }
// clang-format on

}  // namespace cv::dnn_cuda::onnx
