#pragma once

#include <memory>
#include <span>
#include <string>

#include "bench/cluster/world.h"
#include "kernels/common/collective.h"

namespace bench::cluster {

/// One rank's processor, with an input and an output array, and the way from them to the other ranks'.
/// A call may only queue its work, in order; `wait` ends all of it.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The floats in each array. The input holds `kernels::write_input` for this rank.
  virtual size_t capacity() const = 0;
  virtual void poison_output(size_t floats) = 0;
  /// Waits first.
  virtual std::span<const float> output(size_t floats) = 0;

  /// From the input to the output, starting `first` floats into both. Later work does not start before it ends.
  virtual void exchange(const kernels::CollectiveOp& exchange, size_t first) = 0;
  /// An all-reduce that starts once the products so far are done, and runs beside later ones.
  virtual void start_sum(size_t first, size_t floats) = 0;
  virtual void send(size_t floats, int peer) = 0;
  virtual void receive(size_t floats, int peer) = 0;

  /// One matrix product, the unit of work.
  virtual void multiply() = 0;
  virtual double product_flop() const = 0;
  /// What is wrong with the last product, or "". It then poisons it, so that it cannot pass again.
  virtual std::string check_product() = 0;

  virtual void wait() = 0;
};

struct Placement {
  std::unique_ptr<Backend> backend;
  Transport transport = Transport::host;
  reports::ClusterRank member;
  std::optional<std::string> nccl;
};

Placement place_on_host(const Job& job, const World& world);

/// The most floats, up to `wanted_bytes`, for which every rank has room so many times over.
size_t agreed_capacity(double wanted_bytes, double own_room_bytes, int arrays);

/// MPI's blocking collective.
void mpi_collective(const kernels::CollectiveOp& exchange, const void* from, void* to);

}  // namespace bench::cluster
