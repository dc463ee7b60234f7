#pragma once

#include <array>
#include <cstddef>

// The part of cuDNN 8 and 9 in use, which toolkits do not ship. tests/headers checks it against NVIDIA's header.
namespace kernels::cudnn {

/// A handle or a descriptor.
using Object = void*;
using In = const void*;
using Out = void*;

constexpr int kSuccess = 0;
constexpr int kFloat = 0;
constexpr int kHalf = 2;
constexpr int kBfloat16 = 9;
constexpr int kChannelsFirst = 0;
constexpr int kChannelsLast = 1;
constexpr int kCrossCorrelation = 1;
constexpr int kDefaultMath = 0;
constexpr int kTensorOpMath = 1;
constexpr int kTensorOpMathAllowConversion = 2;
constexpr int kFmaMath = 3;
constexpr int kMaxPooling = 0;
constexpr int kMeanPooling = 1;
constexpr int kPropagateNan = 1;

constexpr int kSpatialNorm = 1;
constexpr int kPersistentNorm = 2;
constexpr int kBatchNormOnly = 0;

/// The timing of one algorithm, as in cudnnConvolutionFwdAlgoPerf_t.
struct AlgorithmPerf {
  int algorithm;
  int status;
  float milliseconds;
  size_t workspace;
  int determinism;
  int math;
  std::array<int, 3> reserved;
};

using Find = int(Object, Object, In, Object, In, Object, Object, Out, int, int*, AlgorithmPerf*, Out, size_t);
using Convolve = int(Object, In, Object, In, Object, In, Object, int, Out, size_t, In, Object, Out);
using Create = int(Object*);
using Destroy = int(Object);

// clang-format off
#define CUDNN_FUNCTIONS(X) \
  X(Create, kernels::cudnn::Create) X(Destroy, kernels::cudnn::Destroy) X(SetStream, int(Object, Object)) \
  X(GetVersion, size_t()) X(GetCudartVersion, size_t()) X(GetErrorString, const char*(int)) \
  X(CreateTensorDescriptor, kernels::cudnn::Create) X(DestroyTensorDescriptor, kernels::cudnn::Destroy) \
  X(CreateFilterDescriptor, kernels::cudnn::Create) X(DestroyFilterDescriptor, kernels::cudnn::Destroy) \
  X(CreateConvolutionDescriptor, kernels::cudnn::Create) X(DestroyConvolutionDescriptor, kernels::cudnn::Destroy) \
  X(CreatePoolingDescriptor, kernels::cudnn::Create) X(DestroyPoolingDescriptor, kernels::cudnn::Destroy) \
  X(SetTensor4dDescriptor, int(Object, int, int, int, int, int, int)) \
  X(SetFilter4dDescriptor, int(Object, int, int, int, int, int, int)) \
  X(SetConvolution2dDescriptor, int(Object, int, int, int, int, int, int, int, int)) \
  X(SetConvolutionMathType, int(Object, int)) \
  X(SetPooling2dDescriptor, int(Object, int, int, int, int, int, int, int, int)) \
  X(DeriveBNTensorDescriptor, int(Object, Object, int)) \
  X(FindConvolutionForwardAlgorithmEx, Find) X(ConvolutionForward, Convolve) \
  X(FindConvolutionBackwardDataAlgorithmEx, Find) X(ConvolutionBackwardData, Convolve) \
  X(FindConvolutionBackwardFilterAlgorithmEx, Find) X(ConvolutionBackwardFilter, Convolve) \
  X(PoolingForward, int(Object, Object, In, Object, In, In, Object, Out)) \
  X(PoolingBackward, int(Object, Object, In, Object, In, Object, In, Object, In, In, Object, Out)) \
  X(GetBatchNormalizationTrainingExReserveSpaceSize, int(Object, int, int, Object, Object, size_t*)) \
  X(GetBatchNormalizationForwardTrainingExWorkspaceSize, int(Object, int, int, Object, Object, Object, Object, Object, size_t*)) \
  X(GetBatchNormalizationBackwardExWorkspaceSize, int(Object, int, int, Object, Object, Object, Object, Object, Object, Object, \
                                                      size_t*)) \
  X(BatchNormalizationForwardTrainingEx, int(Object, int, int, In, In, Object, In, Object, In, Object, Out, Object, In, In, \
                                             double, Out, Out, double, Out, Out, Object, Out, size_t, Out, size_t)) \
  X(BatchNormalizationBackwardEx, int(Object, int, int, In, In, In, In, Object, In, Object, In, Object, In, Object, Out, \
                                      Object, Out, Object, In, In, Out, Out, double, In, In, Object, Out, size_t, Out, size_t))
// clang-format on

}  // namespace kernels::cudnn
