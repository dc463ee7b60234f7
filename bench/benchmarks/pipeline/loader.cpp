#include "bench/benchmarks/pipeline/loader.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <utility>

#include "bench/benchmarks/pipeline/jpeg.h"
#include "bench/worker/worker.h"

namespace bench::pipeline {
namespace {

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

float* image_in(std::span<std::byte> slot, size_t position) {
  return reinterpret_cast<float*>(slot.data()) + position * kImageValues;
}

}  // namespace

Loader::Loader(const DataSet& data, bool preprocessed, int workers, std::vector<std::span<std::byte>> slots)
    : data_(data),
      preprocessed_(preprocessed),
      slots_(std::move(slots)),
      batch_(slots_.front().size() / sizeof(float) / kImageValues),
      filled_(slots_.size()) {
  for (int i = 0; i < workers; ++i) threads_.emplace_back([this] { work(); });
}

Loader::~Loader() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  work_waits_.notify_all();
}

LoaderStats Loader::load(size_t index, float* values) const {
  thread_local std::vector<std::byte> file;
  thread_local std::vector<uint8_t> pixels(kImageValues);
  const double cpu_start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  const double start = seconds_on(CLOCK_MONOTONIC_RAW);
  data_.read(index, preprocessed_, file);
  const double read_s = seconds_on(CLOCK_MONOTONIC_RAW) - start;
  if (preprocessed_ && file.size() == kImageValues) {
    normalize(std::span(reinterpret_cast<const uint8_t*>(file.data()), kImageValues), values);
  } else if (!preprocessed_ && decode_crop(file, index, pixels)) {
    normalize(pixels, values);
  } else {
    // A file that changed since it was checked then fails the check of the batch.
    std::fill_n(values, kImageValues, NAN);
  }
  return {1, static_cast<double>(file.size()), read_s, seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_start};
}

void Loader::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_waits_.wait(lock, [this] { return stopping_ || taken_ < allowed_; });
    if (stopping_) return;
    const size_t index = taken_++;
    const size_t slot = index / batch_ % slots_.size();
    lock.unlock();
    const LoaderStats one = load(index, image_in(slots_[slot], index % batch_));
    lock.lock();
    stats_ = {stats_.images + 1, stats_.bytes + one.bytes, stats_.read_s + one.read_s, stats_.cpu_s + one.cpu_s};
    if (++filled_[slot] == batch_) batch_is_full_.notify_one();
  }
}

std::span<const std::byte> Loader::next() {
  std::unique_lock lock(mutex_);
  const size_t slot = batches_given_ % slots_.size();
  allowed_ = (batches_given_++ + slots_.size()) * batch_;
  work_waits_.notify_all();
  // A batch of large images may take long, which must not look like a hang.
  for (double seen = stats_.images;
       !batch_is_full_.wait_until(lock, std::chrono::system_clock::now() + std::chrono::seconds(1),
                                  [&] { return filled_[slot] == batch_; });) {
    if (std::exchange(seen, stats_.images) < stats_.images) heartbeat();
  }
  filled_[slot] = 0;
  return slots_[slot];
}

bool Loader::last_batch_is_correct() const {
  const size_t last = batches_given_ - 1;
  std::vector<float> again(kImageValues);
  for (size_t position = 0; position < batch_; ++position) {
    load(last * batch_ + position, again.data());
    if (!std::equal(again.begin(), again.end(), image_in(slots_[last % slots_.size()], position))) return false;
    heartbeat();
  }
  return true;
}

LoaderStats Loader::stats() {
  const std::lock_guard lock(mutex_);
  return stats_;
}

}  // namespace bench::pipeline
