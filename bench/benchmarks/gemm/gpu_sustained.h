#pragma once

#include "bench/benchmarks/gemm/settling.h"
#include "bench/cuda/card.h"

namespace bench::gpu {

/// Samples the operation's rate in bursts that are too short to hit the power limit. Then it repeats the operation
/// until the card has settled, for `details.sustained` and the telemetry.
Measurement measure_burst_and_sustained(Card& card, Mode mode, const SustainedTiming& planned, double work,
                                        const Operation& operation);

}  // namespace bench::gpu
