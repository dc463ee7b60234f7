#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <future>
#include <system_error>
#include <utility>

#include "bench/benchmarks/disk/data_file.h"
#include "bench/benchmarks/disk/read_proof.h"
#include "bench/benchmarks/disk/read_queue.h"
#include "bench/cuda/card.h"
#include "bench/system/sysfs.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "kernels/common/host_buffer.h"
#include "kernels/common/pattern.h"
#include "kernels/cuda/cufile.h"
#include "reports/support/files.h"
#include "reports/support/units.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;
using reports::kMiB;

constexpr size_t kChunkBytes = 16 * kMiB;
constexpr size_t kRingSlots = 16;
constexpr size_t kSlotBytes = 2 * kMiB;
constexpr size_t kCuFileThreads = 4;

size_t aligned_up(size_t bytes) { return (bytes + kDirectAlignment - 1) / kDirectAlignment * kDirectAlignment; }

const char* gpudirect_remark(std::optional<bool> used) {
  if (!used) return "GPUDirect not proven";
  if (*used) return "GPUDirect used";
  return "no GPUDirect: through host memory";
}

/// A second descriptor for the file, because cuFile rejects one that was made with O_TMPFILE. Throws Unavailable.
reports::Descriptor reopen_for_cufile(int fd) {
  // cuFile aborts where udev is missing, and under WSL.
  if (!std::filesystem::exists(sysfs_root().parent_path() / "run/udev") || is_wsl())
    throw kernels::Unavailable("cuFile needs /run/udev, and does not run under WSL");
  reports::Descriptor file(open(("/proc/self/fd/" + std::to_string(fd)).c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC));
  if (!file) throw kernels::Unavailable("the file cannot be opened for direct reads");
  return file;
}

/// Moves the start of a file to the card, by each method in turn.
class Loader {
 public:
  Loader(Card& card, const DataFile& file, const Job& job)
      : card_(card), file_(file), job_(job), bytes_(bytes_per_pass()), device_(bytes_) {
    for_each_chunk([&](size_t offset, size_t count) {
      file_.read(chunk_.bytes().first(aligned_up(count)), offset);
      expected_ += kernels::checksum(chunk_.bytes().first(count), offset);
    });
  }

  /// read() into pageable memory, then copy: what a plain loader does.
  Measurement naive() {
    return measure_passes(/*direct=*/false, [&] {
      for_each_chunk([&](size_t offset, size_t count) {
        file_.read(chunk_.bytes().first(count), offset);
        card_.stream().upload(device_.data() + offset, chunk_.bytes().first(count));
        card_.stream().wait();
      });
    });
  }

  /// Copies straight from a mapping of the file, as safetensors does.
  Measurement mapped() {
    return measure_passes(/*direct=*/false, [&] {
      void* start = mmap(nullptr, bytes_, PROT_READ, MAP_PRIVATE, file_.fd(), 0);
      if (start == MAP_FAILED) throw kernels::Unavailable("the file cannot be mapped");
      const std::shared_ptr<std::byte> mapping(static_cast<std::byte*>(start),
                                               [this](void* address) { munmap(address, bytes_); });
      for_each_chunk([&](size_t offset, size_t count) {
        card_.stream().upload(device_.data() + offset, {mapping.get() + offset, count});
        card_.stream().wait();
        // Keeps a large file out of this process's memory.
        madvise(mapping.get() + offset, count, MADV_DONTNEED);
      });
    });
  }

  /// Direct reads into a ring of pinned buffers, each copied while the others are being read.
  Measurement pipelined() {
    // CUDA does not promise the alignment that direct reads need.
    const PinnedBuffer pinned(kRingSlots * kSlotBytes + kDirectAlignment);
    const auto start = reinterpret_cast<uintptr_t>(pinned.bytes().data());
    const std::span<std::byte> ring = pinned.bytes().subspan(aligned_up(start) - start);
    const std::vector<Event> copied(kRingSlots);
    const auto queue = make_read_queue(file_.fd(), kRingSlots, io_engine_of(job_.settings));
    try {
      Measurement measurement = measure_passes(/*direct=*/true, [&] { run_pipeline(ring, copied, *queue); });
      measurement.details["engine"] = queue->engine();
      return measurement;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::bad_address) throw;
      // Under WSL, pinned memory belongs to Windows.
      throw kernels::Unavailable("this system cannot read from a disk straight into pinned memory");
    }
  }

  Measurement cufile() {
    const reports::Descriptor direct_file = reopen_for_cufile(file_.fd());
    const CuFileReader reader(direct_file.get(), device_, std::filesystem::exists(sysfs_root() / "module/nvidia_fs"));
    Measurement measurement = measure_passes(/*direct=*/true, [&] {
      std::atomic<size_t> next = 0;
      const auto read_chunks = [&](bool on_main_thread) {
        card_.make_current();
        for (size_t at = 0; (at = next.fetch_add(kChunkBytes / 2)) < bytes_;) {
          reader.read(at, std::min(kChunkBytes / 2, bytes_ - at));
          if (on_main_thread) heartbeat();
        }
      };
      std::vector<std::future<void>> threads(kCuFileThreads - 1);
      for (auto& thread : threads) thread = std::async(std::launch::async, read_chunks, false);
      read_chunks(true);
      for (auto& thread : threads) thread.get();
    });
    const auto direct = reader.used_gpudirect();
    if (direct) measurement.details["gpudirect"] = *direct;
    measurement.details["remark"] = gpudirect_remark(direct);
    return measurement;
  }

 private:
  /// As much of the file as fits on the card and the disk can deliver in the time for one pass.
  size_t bytes_per_pass() const {
    const Mode mode = job_.settings.mode;
    const double seconds = job_.user_file ? by_mode(mode, 0.05, 1.0, 30.0) : by_mode(mode, 0.02, 0.1, 1.0);
    file_.bypass_cache(true);
    std::ranges::fill(chunk_.bytes(), std::byte{0});
    const Stopwatch watch;
    const double rate = static_cast<double>(file_.read(chunk_.bytes(), 0)) / watch.seconds();
    const size_t chunks = std::min(static_cast<size_t>(rate * seconds), card_.usable_memory()) / kChunkBytes;
    if (chunks * kChunkBytes >= file_.size()) return file_.size();
    // A power of two, so that runs on one disk mostly load the same amount.
    return std::min(file_.size(), std::bit_floor(std::max<size_t>(chunks, 1)) * kChunkBytes);
  }

  void for_each_chunk(const std::function<void(size_t offset, size_t count)>& visit) const {
    for (size_t offset = 0; offset < bytes_; offset += kChunkBytes) {
      visit(offset, std::min(kChunkBytes, bytes_ - offset));
      heartbeat();
    }
  }

  void run_pipeline(std::span<std::byte> ring, const std::vector<Event>& copied, ReadQueue& queue) const {
    std::vector<size_t> offsets(kRingSlots);
    const auto part = [&](size_t slot) {
      return ring.subspan(slot * kSlotBytes, std::min(kSlotBytes, bytes_ - offsets[slot]));
    };
    size_t next = 0;
    size_t reading = 0;
    const auto start_read = [&](size_t slot) {
      if (next >= bytes_) return;
      copied[slot].wait();
      offsets[slot] = std::exchange(next, next + kSlotBytes);
      queue.submit(slot, {part(slot).data(), aligned_up(part(slot).size())}, static_cast<int64_t>(offsets[slot]));
      ++reading;
    };
    for (size_t slot = 0; slot < kRingSlots; ++slot) start_read(slot);
    // A slot is reused one turn late, by when its copy has usually ended.
    for (std::optional<size_t> previous; reading > 0; heartbeat()) {
      const Completion done = queue.wait();
      --reading;
      if (done.bytes < part(done.slot).size()) throw std::runtime_error("a read ended early");
      card_.stream().upload(device_.data() + offsets[done.slot], part(done.slot));
      card_.stream().record(copied[done.slot]);
      if (previous) start_read(*previous);
      previous = done.slot;
    }
    card_.stream().wait();
  }

  Measurement measure_passes(bool direct, const std::function<void()>& pass) {
    file_.bypass_cache(direct);
    Sampling sampling = sampling_for(job_.settings.mode, by_mode(job_.settings.mode, 1, 2, 2));
    // Every pass starts cold and is one sample.
    sampling.sample = sampling.warm_up = 1e-9;
    const DeviceReadMeter meter(accounting_of(file_.fd()));
    double bytes_read = 0;
    Measurement measurement = card_.measure_step(sampling, [&] {
      card_.stream().poison(device_.data(), bytes_);
      card_.stream().wait();
      file_.drop_cache(bytes_);
      const Stopwatch watch;
      pass();
      const Timed timed{watch.seconds(), static_cast<double>(bytes_)};
      card_.take_reading();
      bytes_read += timed.work;
      return timed;
    });
    file_.drop_cache(bytes_);
    measurement.verify(checksum_on_card() == expected_, "the bytes on the card differ from the file's");
    meter.require_device_reads(bytes_read, measurement);
    measurement.details["bytes"] = static_cast<int64_t>(bytes_);
    if (job_.user_file)
      measurement.details["whole_file_s"] = static_cast<double>(file_.size()) / reports::median(measurement.samples);
    return measurement;
  }

  uint64_t checksum_on_card() const {
    uint64_t sum = 0;
    for_each_chunk([&](size_t offset, size_t count) {
      card_.stream().download(chunk_.bytes().first(count), device_.data() + offset);
      card_.stream().wait();
      sum += kernels::checksum(chunk_.bytes().first(count), offset);
    });
    return sum;
  }

  Card& card_;
  const DataFile& file_;
  const Job& job_;
  kernels::HostBuffer chunk_{kChunkBytes};
  size_t bytes_;
  DeviceBuffer device_;
  uint64_t expected_ = 0;
};

}  // namespace

void load(const Job& job) {
  const DataFile file(job);
  Card card(job);
  card.bind_to_numa_node();
  Loader loader(card, file, job);
  const auto params = [&](const char* method) {
    reports::Params named{{"method", method}};
    if (job.user_file) named["file_bytes"] = static_cast<int64_t>(file.size());
    return named;
  };
  // cuFile comes last, because some of its releases hang when they start.
  run_cases(job, {{params("naive"), [&] { return loader.naive(); }},
                  {params("mmap"), [&] { return loader.mapped(); }},
                  {params("pipelined"), [&] { return loader.pipelined(); }},
                  {params("cufile"), [&] { return loader.cufile(); }}});
}

}  // namespace bench::gpu
