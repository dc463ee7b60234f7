#include <algorithm>
#include <random>

#include "bench/benchmarks/disk/data_file.h"
#include "bench/benchmarks/disk/read_proof.h"
#include "bench/benchmarks/disk/read_queue.h"
#include "bench/system/stopwatch.h"
#include "bench/worker/worker.h"
#include "kernels/common/host_buffer.h"
#include "kernels/common/pattern.h"
#include "reports/support/units.h"

namespace bench::host {
namespace {

using reports::kKiB;
using reports::kMiB;

struct ReadPattern {
  bool sequential = false;
  size_t block_bytes = 0;
  size_t queue_depth = 0;
  /// Measures the drive's limit, with pinned huge pages, and not what an ordinary program gets.
  bool peak = false;

  kernels::Pages pages() const { return peak ? kernels::Pages::huge : kernels::Pages::ordinary; }

  reports::Params params() const {
    const char* pattern = sequential ? "sequential" : "random";
    return {{"pattern", pattern},
            {"block_bytes", static_cast<int64_t>(block_bytes)},
            {"queue_depth", static_cast<int64_t>(queue_depth)}};
  }
};

std::vector<ReadPattern> read_patterns(Mode mode) {
  std::vector<ReadPattern> patterns{
      // Checkpoints and shards.
      {.sequential = true, .block_bytes = kMiB, .queue_depth = 16},
      // Many small files.
      {.block_bytes = 4 * kKiB, .queue_depth = 32},
      // Files of the size of an image.
      {.block_bytes = 128 * kKiB, .queue_depth = 16},
      // The latency of one read.
      {.block_bytes = 4 * kKiB, .queue_depth = 1},
      // The drive's peak bandwidth, and its peak IOPS.
      {.sequential = true, .block_bytes = kMiB, .queue_depth = 64, .peak = true},
      {.block_bytes = 4 * kKiB, .queue_depth = 128, .peak = true},
  };
  if (mode == Mode::quick) patterns.resize(2);
  return patterns;
}

/// Keeps the queue full from its first step to its last, as a data loader would.
class Reader {
 public:
  Reader(const DataFile& file, const ReadPattern& access, IoEngine engine)
      : access_(access),
        blocks_(file.size() / access.block_bytes),
        buffers_(access.block_bytes * access.queue_depth, access.pages()),
        offsets_(access.queue_depth),
        queue_(make_read_queue(file.fd(), access.queue_depth, engine)) {
    // Pages that are first touched in order are mostly contiguous, so each request needs fewer segments.
    std::ranges::fill(buffers_.bytes(), std::byte{0});
    pinned_ = access.peak && queue_->pin(buffers_.bytes());
    watch_.lap();
    for (size_t slot = 0; slot < access.queue_depth; ++slot) submit(slot);
  }

  /// Reads go on between steps, so that time counts too.
  Timed step() {
    for (size_t i = 0; i < access_.queue_depth; ++i) {
      const Completion done = queue_->wait();
      if (done.bytes != access_.block_bytes ||
          !kernels::matches_pattern(buffer(done.slot), kScratchSeed, offsets_[done.slot], kCheckStride)) {
        throw WrongResult("the block at byte " + std::to_string(offsets_[done.slot]) +
                          " is not what was written there");
      }
      submit(done.slot);
    }
    const auto bytes = static_cast<double>(access_.block_bytes * access_.queue_depth);
    bytes_read_ += bytes;
    return {watch_.lap(), bytes};
  }

  double bytes_read() const { return bytes_read_; }
  std::string engine() const { return queue_->engine(); }
  bool is_pinned() const { return pinned_; }

 private:
  // Checking every byte would measure the CPU.
  static constexpr size_t kCheckStride = 16 * kKiB;

  std::span<std::byte> buffer(size_t slot) const {
    return buffers_.bytes().subspan(slot * access_.block_bytes, access_.block_bytes);
  }

  void submit(size_t slot) {
    offsets_[slot] = (access_.sequential ? next_block_++ : random_()) % blocks_ * access_.block_bytes;
    queue_->submit(slot, buffer(slot), static_cast<int64_t>(offsets_[slot]));
  }

  ReadPattern access_;
  size_t blocks_;
  kernels::HostBuffer buffers_;
  std::vector<size_t> offsets_;
  std::unique_ptr<ReadQueue> queue_;
  std::mt19937_64 random_{std::random_device()()};
  size_t next_block_ = 0;
  double bytes_read_ = 0;
  bool pinned_ = false;
  Stopwatch watch_;
};

Measurement measure_reads(const DataFile& file, const ReadPattern& access, const Settings& settings) {
  file.bypass_cache(true);
  const DeviceReadMeter meter(accounting_of(file.fd()));
  Reader reader(file, access, io_engine_of(settings));
  Measurement measurement =
      measure(sampling_for(settings.mode, by_mode(settings.mode, 5, 8, 5)), [&] { return reader.step(); });
  measurement.verify(reader.bytes_read() > 0, "nothing was read");
  meter.require_device_reads(reader.bytes_read(), measurement);
  measurement.details["engine"] = reader.engine();
  if (access.peak) measurement.details["pinned"] = reader.is_pinned();
  measurement.details["file_bytes"] = static_cast<int64_t>(file.size());
  return measurement;
}

}  // namespace

void disk(const Job& job) {
  const DataFile file(job);
  std::vector<Case> cases;
  for (const ReadPattern& access : read_patterns(job.settings.mode))
    cases.push_back({access.params(), [&, access] { return measure_reads(file, access, job.settings); }});
  run_cases(job, cases);
}

}  // namespace bench::host
