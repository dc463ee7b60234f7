#include "bench/benchmarks/soak/gpu_checked_load.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/cuda/launch.h"

namespace bench::gpu {

using namespace kernels::cuda;

CheckedLoad::CheckedLoad(Card& card, const Precision& precision, const Shape& shape)
    : card_(card),
      shape_(shape),
      library_(card.facts().compute_capability.value_or(0)),
      gemm_(card, library_, precision, shape, 3),
      latest_(gemm_.result().size()),
      mismatches_(card.stream()) {
  heartbeat();
  const AlgorithmChoice choice = fastest_algorithm(gemm_.candidates(), 0.5, [&](size_t candidate) {
    return card.time_operation([&] { gemm_.enqueue(candidate); }, 0.02);
  });
  candidate_ = static_cast<size_t>(choice.fastest);
  gemm_.poison_result();
  Measurement checks;
  gemm_.enqueue(candidate_);
  gemm_.verify(checks);
  const Counter injected(card.stream());
  card.stream().poison(latest_.data(), latest_.size());
  compare(injected);
  checks.verify(injected.read() > 0, "the card missed errors that were injected into a GEMM result");
  // Times one GEMM, to learn how many fill a batch.
  start(0);
  finish();
}

void CheckedLoad::compare(const Counter& mismatches) const {
  const DeviceBuffer& first = gemm_.result();
  check(launch_compare(card_.stream().get(), first.size(), first.data(), latest_.data(), mismatches.address()),
        "compare kernel");
}

void CheckedLoad::start(double seconds) {
  // Well below the depth of the driver's launch queue. A launch blocks when that is full.
  constexpr double kMaxQueued = 256;
  queued_ = static_cast<int>(std::clamp(seconds / seconds_each_, 1.0, kMaxQueued));
  // A GEMM that never ran must not pass the check with an earlier result.
  card_.stream().poison(latest_.data(), latest_.size());
  card_.stream().record(start_);
  for (int i = 0; i < queued_; ++i) {
    gemm_.enqueue(candidate_, latest_);
    compare(mismatches_);
  }
  card_.stream().record(stop_);
}

Timed CheckedLoad::finish() {
  const double seconds = stop_.seconds_since(start_);
  seconds_each_ = seconds / queued_;
  gemms_ += queued_;
  if (const unsigned wrong = mismatches_.read(); wrong > 0)
    throw WrongResult(
        fmt::format("after {} GEMMs, {} of the 16-byte vectors differ from those of the first", gemms_, wrong));
  return {seconds, queued_ * gemm_flop(shape_)};
}

}  // namespace bench::gpu
