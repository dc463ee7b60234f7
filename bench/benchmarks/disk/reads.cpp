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

struct Access {
  bool sequential;
  size_t block_bytes;
  size_t queue_depth;
  /// It seeks the drive's limit, with pinned huge pages, and not what an ordinary program gets.
  bool peak = false;
};

/// Keeps the queue full from its first step to its last, as a data loader would.
class Reader {
 public:
  Reader(const DataFile& file, const Access& access, IoEngine engine)
      : access_(access),
        blocks_(file.size() / access.block_bytes),
        buffers_(access.block_bytes * access.queue_depth,
                 access.peak ? kernels::Pages::huge : kernels::Pages::ordinary),
        offsets_(access.queue_depth),
        queue_(make_read_queue(file.fd(), access.queue_depth, engine)) {
    // Pages that are first touched in order mostly lie in order, which takes fewer segments in each request.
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
          !kernels::holds_pattern(buffer(done.slot), kScratchSeed, offsets_[done.slot], kCheckStride)) {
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

  Access access_;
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

Measurement measure_access(const DataFile& file, const Access& access, const Settings& settings) {
  file.bypass_cache(true);
  const DeviceReadMeter meter(accounting_of(file.fd()));
  Reader reader(file, access, io_engine_of(settings));
  Measurement measurement =
      measure(sampling_for(settings.mode, by_mode(settings.mode, 5, 8, 5)), [&] { return reader.step(); });
  measurement.verify(reader.bytes_read() > 0, "nothing was read");
  meter.prove(reader.bytes_read(), measurement);
  measurement.details["engine"] = reader.engine();
  if (access.peak) measurement.details["pinned"] = reader.is_pinned();
  measurement.details["file_bytes"] = static_cast<int64_t>(file.size());
  return measurement;
}

}  // namespace

void disk(const Job& job) {
  const DataFile file(job);
  // Checkpoints and shards; small files in bulk; then image-sized files, the latency of one read, and the drive's
  // limits.
  std::vector<Access> accesses{{true, kMiB, 16}, {false, 4 * kKiB, 32}};
  if (job.settings.mode != Mode::quick)
    accesses.insert(
        accesses.end(),
        {{false, 128 * kKiB, 16}, {false, 4 * kKiB, 1}, {true, kMiB, 64, true}, {false, 4 * kKiB, 128, true}});
  std::vector<Case> cases;
  cases.reserve(accesses.size());
  for (const Access& access : accesses) {
    cases.push_back({{{"pattern", access.sequential ? "sequential" : "random"},
                      {"block_bytes", static_cast<int64_t>(access.block_bytes)},
                      {"queue_depth", static_cast<int64_t>(access.queue_depth)}},
                     [&] { return measure_access(file, access, job.settings); }});
  }
  run_cases(job, cases);
}

}  // namespace bench::host
