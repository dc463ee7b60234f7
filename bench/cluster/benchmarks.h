#pragma once

#include "bench/cluster/backend.h"

// Every rank runs each of these, and rank 0 reports.
namespace bench::cluster {

struct Context {
  const World& world;
  Backend& backend;
  Transport transport;
  Mode mode;

  /// The device of a result that belongs to all ranks together.
  std::string device() const { return transport == Transport::host ? "cpu" : "gpu"; }
  std::string backend_name() const { return transport == Transport::nccl ? "nccl" : "mpi"; }
  double sample_seconds() const { return by_mode(mode, 0.005, 0.02, 0.2); }
  /// A result without its value, with the params that all results of the whole cluster have.
  reports::Result make_case(const std::string& benchmark, reports::Params params, const std::string& unit) const;
};

/// Point-to-point latency and bandwidth between the first ranks of all nodes, or on one node between all ranks.
void measure_pairs(const Context& context);
void measure_collectives(const Context& context);
/// The time of a data-parallel training step, for each way to all-reduce its gradients.
void measure_step(const Context& context);
void measure_balance(const Context& context);

/// Runs `gpubench all` on every node, and saves the reports on rank 0's node.
void run_suite(const Job& job, const World& world);

}  // namespace bench::cluster
