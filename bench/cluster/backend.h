#pragma once

#include <memory>
#include <span>
#include <string>

#include "bench/cluster/world.h"
#include "kernels/common/collective.h"

namespace bench::cluster {

/// One rank's CPU or GPU, with an input and an output buffer, and its transport to the other ranks.
/// Calls may be asynchronous. They run in order, and `wait` blocks until all of them are done.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The number of floats in each buffer. The input holds `kernels::write_input` for this rank.
  virtual size_t capacity() const = 0;
  /// Overwrites the output, so that an earlier result cannot pass the next check.
  virtual void poison_output(size_t floats) = 0;
  /// Waits for all queued work first.
  virtual std::span<const float> output(size_t floats) = 0;

  /// From the input to the output, starting `first` floats into both. Later work does not start before it ends.
  virtual void run_collective(const kernels::CollectiveOp& op, size_t first) = 0;
  /// An all-reduce that starts once the GEMMs queued so far are done, and overlaps with later ones.
  virtual void start_allreduce(size_t first, size_t floats) = 0;
  virtual void send(size_t floats, int peer) = 0;
  virtual void receive(size_t floats, int peer) = 0;

  /// One GEMM of a fixed size, the unit of compute.
  virtual void run_gemm() = 0;
  virtual double flop_per_gemm() const = 0;
  /// What is wrong with the last GEMM's result, or "". The result is then poisoned, so that it cannot pass twice.
  virtual std::string check_gemm() = 0;

  virtual void wait() = 0;
};

/// Where a rank runs, and how it reaches the others.
struct Placement {
  std::unique_ptr<Backend> backend;
  Transport transport = Transport::host;
  reports::ClusterRank member;
  std::optional<std::string> nccl;
};

Placement place_on_host(const Job& job, const World& world);

/// The size of a backend's buffers in floats, the same on all ranks: `wanted_bytes`, halved until every rank has room.
size_t agreed_capacity(double wanted_bytes, double own_free_bytes);

/// Runs the collective with MPI's blocking call.
void mpi_collective(const kernels::CollectiveOp& op, const void* from, void* to);

}  // namespace bench::cluster
