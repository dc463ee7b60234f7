#pragma once

#include "bench/benchmarks/train/training.h"
#include "bench/cuda/card.h"

namespace bench::gpu {

/// The pipeline benchmark needs NHWC, because its loader produces that.
enum class Layout { fastest, channels_last };

/// The card as a device that trains through cuDNN. The card must outlive it. Throws Unavailable without the library.
train::TrainingDevice cudnn_device(Card& card, const Settings& settings, Layout layout);

}  // namespace bench::gpu
