#pragma once

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

#include "bench/system/topology.h"

namespace bench::host {

/// A thread pinned to each usable core. The calling thread is the first of them.
class ThreadTeam {
 public:
  explicit ThreadTeam(const Topology& topology) : cores_(topology.usable_cores()), gate_(std::ssize(cores_)) {
    for (size_t member = 1; member < cores_.size(); ++member) {
      threads_.emplace_back([this, &topology, member] {
        topology.pin_this_thread(cores_[member]);
        for (gate_.arrive_and_wait(); work_ != nullptr; gate_.arrive_and_wait()) {
          (*work_)(member);
          gate_.arrive_and_wait();
        }
      });
    }
    topology.pin_this_thread(cores_.front());
  }
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;

  ~ThreadTeam() {
    work_ = nullptr;
    gate_.arrive_and_wait();
  }

  size_t size() const { return cores_.size(); }

  /// Calls `work(member)` on every thread, and returns when all are done.
  void run(const std::function<void(size_t)>& work) {
    work_ = &work;
    gate_.arrive_and_wait();
    work(0);
    gate_.arrive_and_wait();
  }

 private:
  std::vector<unsigned> cores_;
  std::barrier<> gate_;
  const std::function<void(size_t)>* work_ = nullptr;
  std::vector<std::jthread> threads_;
};

}  // namespace bench::host
