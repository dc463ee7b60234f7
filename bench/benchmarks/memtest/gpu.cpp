#include <fmt/core.h>

#include <algorithm>

#include "bench/cuda/card.h"
#include "bench/cuda/counter.h"
#include "bench/system/sysfs.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/launch.h"
#include "reports/support/units.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;
using reports::kMiB;

// A kernel over one piece ends within milliseconds, far inside a display's watchdog.
constexpr size_t kMaxChunkBytes = 1024 * kMiB;
constexpr size_t kMinChunkBytes = 2 * kMiB;
// Left for the driver, and for a desktop to go on drawing.
constexpr size_t kReserve = 32 * kMiB;
constexpr size_t kDisplayReserve = 256 * kMiB;
// Windows grants more than is free, by paging out the desktop.
constexpr size_t kWindowsReserve = 2048 * kMiB;

size_t bytes_to_take(const Card& card, size_t free) {
  // An integrated GPU shares the host's memory, which must not run out.
  if (card.facts().integrated == true) return card.usable_memory();
  if (is_wsl()) return std::min(free / 5 * 4, free - std::min(free, kWindowsReserve));
  return free - std::min(free, card.drives_display() ? kDisplayReserve : kReserve);
}

struct Pattern {
  const char* name;
  TestPattern kind;
  uint32_t seed;
};

/// Nearly all of the card's free memory, in pieces.
class Memory {
 public:
  Memory(Card& card, const Settings& settings) : card_(card), mismatches_(card.stream()) {
    prove_the_check();
    free_bytes_ = free_device_memory();
    size_t wanted = bytes_to_take(card, free_bytes_);
    if (settings.bytes) wanted = std::min(wanted, static_cast<size_t>(*settings.bytes));
    for (size_t piece = kMaxChunkBytes; piece >= std::min(kMinChunkBytes, std::max<size_t>(wanted, kMiB));
         heartbeat()) {
      if (bytes_ + piece > wanted || !take(piece)) piece /= 2;
    }
    if (bytes_ == 0)
      throw kernels::Unavailable(is_wsl() ? "no GPU memory is free beyond the 2 GiB left to Windows"
                                          : "no GPU memory is free");
  }

  /// Each round writes the pattern and then its inverse, so that every bit is seen at 0 and at 1.
  Measurement test(const Pattern& pattern, int rounds) {
    const reports::ErrorCounts before = card_.errors();
    Measurement measurement;
    for (int round = 0; round < rounds; ++round) {
      const uint32_t seed =
          pattern.seed + (pattern.kind == TestPattern::solid ? 0 : static_cast<uint32_t>(round) * 0x632BE5ABU);
      const Stopwatch watch;
      for (const bool inverted : {false, true}) pass({pattern.kind, seed, inverted}, measurement);
      measurement.samples.push_back(4 * static_cast<double>(bytes_) / watch.seconds());
    }
    const auto share_of = [this](double all) { return rounded(std::min(1.0, static_cast<double>(bytes_) / all)); };
    measurement.details = {{"tested_bytes", static_cast<int64_t>(bytes_)},
                           {"coverage", share_of(static_cast<double>(card_.facts().memory_bytes.value_or(0)))},
                           {"coverage_of_free", share_of(static_cast<double>(free_bytes_))}};
    const reports::ErrorCounts errors = card_.errors(before);
    if (errors.ecc_corrected) measurement.details["ecc_corrected"] = *errors.ecc_corrected;
    if (errors.ecc_uncorrected) measurement.details["ecc_uncorrected"] = *errors.ecc_uncorrected;
    return measurement;
  }

 private:
  cudaStream_t stream() const { return card_.stream().get(); }

  bool take(size_t bytes) {
    try {
      pieces_.emplace_back(bytes);
    } catch (const kernels::Unavailable&) {
      return false;
    }
    bytes_ += bytes;
    return true;
  }

  /// The check must find one planted error. This also loads the kernels while there is room for them.
  void prove_the_check() const {
    const DeviceBuffer small(kBlockBytes);
    const Counter found(card_.stream());
    check(launch_write_test(stream(), small.size(), small.data(), 0, {}), "memtest kernel");
    card_.stream().poison(small.data() + small.size() - 1, 1);
    check(launch_read_test(stream(), small.size(), small.data(), 0, {}, found.address()), "memtest kernel");
    if (const unsigned count = found.read(); count != 1)
      throw WrongResult(fmt::format("the card found {} errors where one was planted", count));
  }

  /// All is written before any is read, so that the cache cannot answer, and two addresses of one cell show.
  void pass(const TestPass& pass, Measurement& measurement) const {
    size_t offset = 0;
    for (const DeviceBuffer& piece : pieces_) {
      check(launch_write_test(stream(), piece.size(), piece.data(), offset, pass), "memtest kernel");
      offset += piece.size();
    }
    offset = 0;
    check(cudaMemsetAsync(mismatches_.address(), 0, sizeof(unsigned), stream()), "cudaMemsetAsync");
    for (const DeviceBuffer& piece : pieces_) {
      check(launch_read_test(stream(), piece.size(), piece.data(), offset, pass, mismatches_.address()),
            "memtest kernel");
      const unsigned wrong = mismatches_.read();
      measurement.verify(
          wrong == 0,
          fmt::format("{} of the 16-byte vectors came back changed, between {} and {} MiB of the tested memory", wrong,
                      offset / kMiB, (offset + piece.size()) / kMiB));
      offset += piece.size();
      heartbeat();
    }
  }

  Card& card_;
  Counter mismatches_;
  std::vector<DeviceBuffer> pieces_;
  size_t free_bytes_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

void memtest(const Job& job) {
  Card card(job);
  // Made by the first case, so that a fault on the way is laid to the cases by name.
  std::optional<Memory> memory;
  std::vector<Case> cases;
  for (const Pattern& pattern :
       {Pattern{"solid", TestPattern::solid, 0}, Pattern{"checkerboard", TestPattern::solid, 0x55555555},
        Pattern{"walking_bit", TestPattern::walking_bit, 0}, Pattern{"address", TestPattern::address, 0},
        Pattern{"random", TestPattern::random, 1}}) {
    cases.push_back({{{"pattern", pattern.name}}, [&, pattern] {
                       return (memory ? *memory : memory.emplace(card, job.settings))
                           .test(pattern, by_mode(job.settings.mode, 2, 32, 320));
                     }});
  }
  run_cases(job, cases);
}

}  // namespace bench::gpu
