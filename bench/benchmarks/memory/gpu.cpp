#include <algorithm>
#include <bit>

#include "bench/cuda/card.h"
#include "bench/cuda/counter.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/launch.h"
#include "reports/support/units.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;
using reports::kMiB;

constexpr uint32_t kSeedA = 1;
constexpr uint32_t kSeedB = 2;
constexpr uint32_t kSeedC = 3;

/// A 32nd of the VRAM, from 512 MiB to 4 GiB, and never under four times L2. With fast memory and a smaller array, the
/// kernel's ramp-up and tail would lower the result.
size_t array_bytes(const Card& card, const Settings& settings) {
  if (settings.bytes) return static_cast<size_t>(*settings.bytes) / kBlockBytes * kBlockBytes;
  const auto min_bytes = static_cast<size_t>(std::max(4 * card.facts().l2_bytes.value_or(0), 16 * kMiB));
  size_t bytes =
      std::bit_floor(std::clamp<size_t>(card.facts().memory_bytes.value_or(0) / 32, 512 * kMiB, 4096 * kMiB));
  while (bytes < min_bytes) bytes *= 2;
  while (bytes > card.usable_memory() / 3 && bytes / 2 >= min_bytes) bytes /= 2;
  return bytes;
}

class Arrays {
 public:
  Arrays(Card& card, size_t bytes, Mode mode)
      : card_(card), bytes_(bytes), sampling_(sampling_for(mode)), a_(bytes), b_(bytes), c_(bytes) {
    fill(b_, kSeedB);
    fill(c_, kSeedC);
  }

  /// By a kernel or by the driver's own copy, which PyTorch uses: which is faster differs between cards.
  Measurement copy() {
    const Operation by_kernel = [&] { check(launch_copy(stream(), bytes_, a_.data(), b_.data()), "copy kernel"); };
    const Operation by_driver = [&] { card_.stream().copy_on_device(a_.data(), b_.data(), bytes_); };
    Measurement kernel = measure_writer(2, by_kernel, reader_of(a_, kSeedB));
    kernel.details["engine"] = "kernel";
    Measurement driver = measure_writer(2, by_driver, reader_of(a_, kSeedB));
    driver.details["engine"] = "cudaMemcpy";
    if (reports::median(driver.samples) > reports::median(kernel.samples)) return driver;
    return kernel;
  }

  Measurement triad() {
    return measure_writer(
        3, [&] { check(launch_triad(stream(), bytes_, a_.data(), b_.data(), c_.data()), "triad kernel"); },
        [&](unsigned* mismatches) {
          check(launch_check_triad(stream(), bytes_, a_.data(), kSeedB, kSeedC, mismatches), "check kernel");
        });
  }

  Measurement write() {
    return measure_writer(
        1, [&] { check(launch_write(stream(), bytes_, a_.data(), kSeedA), "write kernel"); }, reader_of(a_, kSeedA));
  }

  /// Corrupts `c`, so it comes last.
  Measurement read() {
    const Counter mismatches(card_.stream());
    const Checker reader = reader_of(c_, kSeedC);
    Measurement measurement =
        card_.measure_operation(sampling_, static_cast<double>(bytes_), [&] { reader(mismatches.address()); });
    measurement.verify(mismatches.read() == 0, "reads of device memory returned other data than was written");
    verify(c_, reader, measurement);
    return measurement;
  }

 private:
  using Checker = std::function<void(unsigned* mismatches)>;

  cudaStream_t stream() const { return card_.stream().get(); }

  void fill(const DeviceBuffer& array, uint32_t seed) const {
    check(launch_write(stream(), bytes_, array.data(), seed), "write kernel");
    card_.stream().wait();
    heartbeat();
  }

  Checker reader_of(const DeviceBuffer& array, uint32_t seed) const {
    return [this, &array, seed](unsigned* mismatches) {
      check(launch_read(stream(), bytes_, array.data(), seed, mismatches), "read kernel");
    };
  }

  Measurement measure_writer(int arrays_moved, const Operation& operation, const Checker& checker) {
    card_.stream().poison(a_.data(), bytes_);
    Measurement measurement = card_.measure_operation(sampling_, arrays_moved * static_cast<double>(bytes_), operation);
    verify(a_, checker, measurement);
    return measurement;
  }

  /// Checks the whole array on the card. One injected error shows that the check itself ran to the end.
  void verify(const DeviceBuffer& array, const Checker& checker, Measurement& measurement) const {
    const Counter mismatches(card_.stream());
    card_.stream().poison(array.data() + bytes_ - sizeof(float), sizeof(float));
    checker(mismatches.address());
    const unsigned count = mismatches.read();
    measurement.verify(count > 0, "the card missed an error that was injected into its memory");
    measurement.verify(count == 1, std::to_string(count - 1) + " of the array's 16-byte vectors are wrong");
    if (bytes_ < 4 * static_cast<size_t>(card_.facts().l2_bytes.value_or(0)))
      measurement.details["remark"] = "partly served by the L2 cache";
  }

  Card& card_;
  size_t bytes_;
  Sampling sampling_;
  DeviceBuffer a_, b_, c_;
};

}  // namespace

void memory(const Job& job) {
  Card card(job);
  const size_t bytes = array_bytes(card, job.settings);
  if (bytes > card.usable_memory() / 3) {
    throw kernels::Unavailable("not enough free VRAM for three arrays of " +
                               reports::format_bytes(static_cast<int64_t>(bytes)));
  }
  // The first case allocates them, so that a failure while filling them is reported for the announced cases.
  std::optional<Arrays> made;
  const auto arrays = [&]() -> Arrays& {
    if (!made) made.emplace(card, bytes, job.settings.mode);
    return *made;
  };
  const auto params = [bytes](const char* kernel) {
    return reports::Params{{"kernel", kernel}, {"bytes", static_cast<int64_t>(bytes)}};
  };
  run_cases(job, {{params("copy"), [&] { return arrays().copy(); }},
                  {params("triad"), [&] { return arrays().triad(); }},
                  {params("write"), [&] { return arrays().write(); }},
                  {params("read"), [&] { return arrays().read(); }}});
}

}  // namespace bench::gpu
