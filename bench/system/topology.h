#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "reports/model/machine.h"

struct hwloc_topology;

namespace bench {

/// The CPUs and memory of the machine, from hwloc.
class Topology {
 public:
  /// Reading the PCI bus takes longer, and only `nvidia_cards` needs it.
  explicit Topology(bool with_pci = false);

  reports::Cpu describe_cpu() const;
  int64_t memory_bytes() const;
  std::vector<reports::BusCard> nvidia_cards() const;

  /// One hardware thread of each core that this process may use, thinned evenly to its cgroup's CPU quota.
  std::vector<unsigned> usable_cores() const;

  /// Best effort: an unpinned thread still measures.
  void pin_this_thread(unsigned hardware_thread) const;

  /// Moves this thread, and so the memory that it allocates next, to a NUMA node. False if that is not allowed.
  bool bind_to_node(int node) const;

 private:
  std::shared_ptr<hwloc_topology> topology_;
  /// The hardware threads allowed at the start, before any binding.
  std::vector<unsigned> allowed_;
};

}  // namespace bench
