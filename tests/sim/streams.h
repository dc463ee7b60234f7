#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tests/sim/machine.h"

// Queued work gets its modelled time at once, but runs only when it is waited for, so a missing wait shows as wrong
// data.
namespace sim {

struct Operation {
  double seconds = 0;
  /// Returns whether running it again straight away would change nothing.
  std::function<bool()> run;
  /// Equal for operations that do the same thing; empty if a repeat must never be skipped.
  std::string key;
  /// Set for a copy between host and device. The host may change its side between two waits.
  std::optional<cudaMemcpyKind> transfer;
  double ends = 0;
};

class Stream;

/// A point in a stream's work.
struct Mark {
  std::shared_ptr<Stream> stream;
  uint64_t position = 0;
  double time = 0;
};

class Stream : public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(Device& owner) : device(owner) {}

  void enqueue(Operation operation);
  Mark mark();
  void follow(const Mark& mark);
  bool has_run(const Mark& mark) const { return done_ >= mark.position; }
  bool is_copying(cudaMemcpyKind kind) const;

  /// Runs the work up to the mark, and moves the clock there. If none is left, its next work starts at the host's time.
  void wait_for(const Mark& mark);
  void synchronize();
  /// Runs the work that has ended by the clock.
  void catch_up();

  Device& device;

 private:
  void run_until(uint64_t position);
  void wake();

  std::deque<Operation> queue_;
  uint64_t done_ = 0;
  double ends_ = 0;
  bool idle_ = true;
  std::string last_transfer_;
  uint64_t last_transfer_wait_ = 0;
};

struct Event {
  Device* device;
  std::optional<Mark> recorded;
};

cudaStream_t create_stream();
void destroy_stream(cudaStream_t handle);
/// A violation for a dead handle, and for the default stream, whose implicit waits could hide a missing one.
Stream& stream_of(cudaStream_t handle);
/// As `stream_of`, and a violation unless it belongs to the current device, as launches require.
Stream& launch_stream(cudaStream_t handle);

cudaEvent_t create_event();
void destroy_event(cudaEvent_t handle);
Event& event_of(cudaEvent_t handle);

void synchronize_all();

void copy_async(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, Stream& stream);

/// The modelled time to move bytes through device memory.
double memory_seconds(const Card& card, double bytes);

}  // namespace sim
