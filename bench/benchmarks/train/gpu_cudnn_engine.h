#pragma once

#include <library_types.h>

#include <memory>
#include <string>

#include "bench/benchmarks/train/engine.h"
#include "bench/cuda/card.h"
#include "kernels/cuda/data_type.h"

namespace bench::gpu {

/// What a value of --precision means to cuDNN and to the kernels.
struct TrainingPrecision {
  const char* name;
  kernels::cuda::DataType data_type;
  int cudnn_type;
  cudaDataType cuda_type;
  int math;
  double min_capability;
  /// For the check of the small network's gradients. Rounding flips ReLUs, so it is far above the type's epsilon.
  double tolerance;
};

/// The name must be a valid --precision.
const TrainingPrecision& format_of(const std::string& precision);

/// The card must outlive the engine.
std::unique_ptr<train::Engine> make_cudnn_engine(const Card& card, const TrainingPrecision& format, bool channels_first,
                                                 size_t workspace_bytes);

}  // namespace bench::gpu
