#pragma once

#include <optional>
#include <string>
#include <vector>

namespace planner {

/// The network between machines, with one adapter in each.
struct NetworkFabric {
  std::string name;
  std::string title;
  /// An all-reduce's bus bandwidth in B/s, and the latency of one hop.
  double bus_rate = 0;
  double latency_s = 0;
  /// In US dollars. Unknown for a measured network.
  std::optional<double> adapter_usd;
  std::optional<double> port_usd;
  /// How many machines it was measured on; 0 for a network from the catalog.
  int measured_nodes = 0;

  /// The transfer time of a ring all-reduce, plus the latency of a tree all-reduce for each gradient bucket.
  double allreduce_seconds(double bytes, int nodes) const;
  /// Adapters and switch ports. Two machines need no switch.
  std::optional<double> price_usd(int nodes) const;
};

/// The hops of a tree all-reduce: up a binary tree and down again.
double tree_allreduce_hops(int nodes);

/// The networks of data/networks.json. The first is the default.
const std::vector<NetworkFabric>& fabrics();

}  // namespace planner
