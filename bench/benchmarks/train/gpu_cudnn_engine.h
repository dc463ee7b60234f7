#pragma once

#include "bench/benchmarks/train/training.h"
#include "bench/cuda/card.h"

namespace bench::gpu {

/// A loader gives its images with the channels last.
enum class Layout { fastest, channels_last };

/// The card as a processor that trains through cuDNN. The card must outlive it. Throws Unavailable without the library.
train::Processor cudnn_processor(Card& card, const Settings& settings, Layout layout);

}  // namespace bench::gpu
