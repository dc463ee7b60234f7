#include "bench/benchmarks/disk/read_queue.h"

#include <liburing.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "bench/system/limits.h"
#include "kernels/common/errors.h"
#include "reports/support/files.h"

namespace bench {
namespace {

/// `result` is a byte count, or a negated errno.
Completion completion_of(size_t slot, ssize_t result) {
  if (result < 0) throw std::system_error(static_cast<int>(-result), std::generic_category(), "a read failed");
  return {slot, static_cast<size_t>(result)};
}

class UringQueue : public ReadQueue {
 public:
  UringQueue(int fd, size_t slots) : fd_(fd), vectors_(slots), batch_(slots > kShallow ? kBatch : 1) {
    int result = -EINVAL;
#ifdef IORING_SETUP_COOP_TASKRUN
    // Saves an interrupt for each read, from Linux 5.19 on.
    result = io_uring_queue_init(static_cast<unsigned>(slots), &ring_, IORING_SETUP_COOP_TASKRUN);
#endif
    if (result == -EINVAL) result = io_uring_queue_init(static_cast<unsigned>(slots), &ring_, 0);
    if (result < 0) throw kernels::Unavailable("io_uring is not available: " + reports::error_text(-result));
  }
  UringQueue(const UringQueue&) = delete;
  UringQueue& operator=(const UringQueue&) = delete;
  ~UringQueue() override {
    // The kernel must be done with the buffers before they are freed.
    for (io_uring_cqe* entry = nullptr; in_flight_ > 0 && await(entry) == 0; --in_flight_)
      io_uring_cqe_seen(&ring_, entry);
    io_uring_queue_exit(&ring_);
  }

  std::string engine() const override { return "io_uring"; }

  bool pin(std::span<std::byte> buffers) override {
    const iovec all{buffers.data(), buffers.size()};
    pinned_ = io_uring_register_buffers(&ring_, &all, 1) == 0;
    return pinned_;
  }

  void submit(size_t slot, std::span<std::byte> buffer, int64_t offset) override {
    io_uring_sqe* entry = io_uring_get_sqe(&ring_);
    if (entry == nullptr) throw std::logic_error("more reads than slots");
    if (pinned_) {
      io_uring_prep_read_fixed(entry, fd_, buffer.data(), static_cast<unsigned>(buffer.size()),
                               static_cast<uint64_t>(offset), 0);
    } else {
      // The vectored read is the one that every kernel with io_uring has.
      vectors_.at(slot) = {buffer.data(), buffer.size()};
      io_uring_prep_readv(entry, fd_, &vectors_[slot], 1, static_cast<uint64_t>(offset));
    }
    entry->user_data = slot;
    if (io_uring_sq_ready(&ring_) >= batch_) flush();
  }

  Completion wait() override {
    if (io_uring_cq_ready(&ring_) == 0 && io_uring_sq_ready(&ring_) > 0) flush();
    if (in_flight_ == 0) throw std::runtime_error("the kernel takes no further read");
    io_uring_cqe* entry = nullptr;
    completion_of(0, await(entry));
    const size_t slot = entry->user_data;
    const int result = entry->res;
    io_uring_cqe_seen(&ring_, entry);
    --in_flight_;
    return completion_of(slot, result);
  }

 private:
  // A deeper queue stays full enough when its reads go in small batches, which saves system calls.
  static constexpr size_t kShallow = 32;
  static constexpr size_t kBatch = 8;

  /// The kernel may take only some, or none until earlier reads have ended. The rest stay queued.
  void flush() {
    int taken = -EINTR;
    while (taken == -EINTR) taken = io_uring_submit(&ring_);
    if (taken != -EAGAIN && taken != -EBUSY) in_flight_ += completion_of(0, taken).bytes;
  }

  int await(io_uring_cqe*& entry) {
    int result = -EINTR;
    while (result == -EINTR) result = io_uring_wait_cqe(&ring_, &entry);
    return result;
  }

  int fd_;
  std::vector<iovec> vectors_;
  size_t batch_;
  io_uring ring_{};
  size_t in_flight_ = 0;
  bool pinned_ = false;
};

template <class T>
class Channel {
 public:
  void push(T item) {
    {
      const std::lock_guard lock(mutex_);
      items_.push_back(item);
    }
    filled_.notify_one();
  }

  T pop() {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, [this] { return !items_.empty(); });
    T item = items_.front();
    items_.pop_front();
    return item;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<T> items_;
};

class PreadQueue : public ReadQueue {
 public:
  PreadQueue(int fd, size_t slots) : fd_(fd) {
    if (slots > 1) require_threads(slots);
    // With one slot the caller reads for itself, since waking a thread would add to the latency.
    for (size_t i = 0; slots > 1 && i < slots; ++i) {
      threads_.emplace_back([this] {
        for (Request request = requests_.pop(); !request.buffer.empty(); request = requests_.pop()) perform(request);
      });
    }
  }
  PreadQueue(const PreadQueue&) = delete;
  PreadQueue& operator=(const PreadQueue&) = delete;

  ~PreadQueue() override {
    // An empty request ends a thread.
    for (size_t i = 0; i < threads_.size(); ++i) requests_.push({});
  }

  std::string engine() const override { return "pread"; }

  void submit(size_t slot, std::span<std::byte> buffer, int64_t offset) override {
    if (threads_.empty()) {
      perform({slot, buffer, offset});
    } else {
      requests_.push({slot, buffer, offset});
    }
  }

  Completion wait() override {
    const auto [slot, result] = results_.pop();
    return completion_of(slot, result);
  }

 private:
  struct Request {
    size_t slot = 0;
    std::span<std::byte> buffer;
    int64_t offset = 0;
  };

  void perform(const Request& request) {
    const ssize_t count = pread(fd_, request.buffer.data(), request.buffer.size(), request.offset);
    results_.push({request.slot, count < 0 ? -errno : count});
  }

  int fd_;
  Channel<Request> requests_;
  Channel<std::pair<size_t, ssize_t>> results_;
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<ReadQueue> make_read_queue(int fd, size_t slots, IoEngine engine) {
  try {
    if (engine != IoEngine::pread) return std::make_unique<UringQueue>(fd, slots);
  } catch (const kernels::Unavailable&) {
    if (engine == IoEngine::io_uring) throw;
  }
  return std::make_unique<PreadQueue>(fd, slots);
}

}  // namespace bench
