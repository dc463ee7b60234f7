#pragma once

#include <string>
#include <vector>

#include "bench/runner/request.h"
#include "bench/runner/supervisor.h"

namespace bench {

struct FoundGpu {
  reports::Gpu gpu;
  std::string cuda_id;
  /// Why it looks taken by someone else; empty if it is free.
  std::string busy;
  /// Why it cannot be measured; empty if it can.
  std::string unusable;
  /// What the driver says is wrong with it.
  std::optional<reports::Finding> fault;
  /// CUDA_VISIBLE_DEVICES or permissions keep it from this process.
  bool hidden = false;
  /// The lease, the place in the queue or the policy that gives it to someone else. Naming it does not override this.
  std::string taken;

  Target target() const { return {gpu.id, gpu.uuid.value_or(""), cuda_id, gpu.pci_address}; }
};

struct Discovery {
  bool simulated = false;
  /// In nvidia-smi's order.
  std::vector<FoundGpu> gpus;
  /// What keeps all of the machine's cards from being measured.
  std::vector<reports::Finding> obstacles;
};

/// Tells apart no card, no driver, a broken driver and a build without CUDA.
Discovery discover_gpus(Supervisor& supervisor, const Request& request);

}  // namespace bench
