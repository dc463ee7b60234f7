#include "bench/run/gpu_discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "bench/system/driver.h"
#include "bench/system/layout.h"
#include "bench/system/nvml_api.h"
#include "bench/system/pci.h"
#include "reports/gpu_specs.h"
#include "reports/io/text.h"

namespace bench {
namespace {

using reports::Finding;
using reports::Severity;

FoundGpu from_probe(const ProbedGpu& probed) {
  FoundGpu found{probed.gpu, probed.gpu.uuid.value_or(""), probed.busy};
  found.hidden = probed.error == nvml::kNoPermission;
  found.lost = probed.error && !found.hidden;
  if (found.hidden) found.unusable = "this user has no permission for it";
  if (found.lost) found.unusable = "the card does not answer";
  if (const auto& address = probed.gpu.pci_address) {
    found.gpu.numa_node = numa_node_of(*address);
    found.gpu.pcie.path = pcie_path(*address, /*under_load=*/false);
    found.gpu.pcie.slot_width = slot_width(found.gpu.pcie.path);
    // NVML's widest link already allows for the slot, which would hide a narrow one.
    if (!found.gpu.pcie.path.empty())
      found.gpu.pcie.max_width = std::max(found.gpu.pcie.max_width, found.gpu.pcie.path.back().max_width);
  }
  // Some eight-lane chips claim sixteen.
  if (const auto* spec = reports::identify_gpu(probed.gpu.name.value_or(""));
      spec != nullptr && found.gpu.pcie.max_width > spec->pcie_width)
    found.gpu.pcie.max_width = spec->pcie_width;
  return found;
}

/// CUDA and NVML number cards differently, so they are joined by UUID; a MIG slice has its own, and joins by address.
void keep_visible(std::vector<FoundGpu>& gpus, const Probe& cuda) {
  for (FoundGpu& found : gpus) {
    const bool sliced = found.gpu.mig == true;
    const auto visible = std::ranges::find_if(cuda.gpus, [&](const ProbedGpu& device) {
      return sliced ? device.gpu.pci_address == found.gpu.pci_address : device.gpu.uuid == found.gpu.uuid;
    });
    if (visible == cuda.gpus.end() && found.unusable.empty()) {
      found.hidden = true;
      found.unusable = sliced ? "no MIG slice of it is visible" : "CUDA_VISIBLE_DEVICES hides it";
    } else if (visible != cuda.gpus.end() && sliced) {
      // Where the runtime gives the whole card's UUID, only the user's own mask can name the slice.
      const char* mask = std::getenv("CUDA_VISIBLE_DEVICES");
      found.cuda_id = visible->gpu.uuid == found.gpu.uuid ? (mask != nullptr ? mask : found.cuda_id)
                                                          : "MIG" + visible->gpu.uuid.value_or("GPU").substr(3);
      found.gpu.memory_bytes = visible->gpu.memory_bytes;
    }
  }
}

Outcome run_probe(Supervisor& supervisor, const Settings& settings, bool with_cuda) {
  return supervisor.run({{Job{"probe", {}, settings}, with_cuda}}).front();
}

void block_all(Discovery& discovery, const std::vector<Finding>& obstacles) {
  discovery.obstacles = obstacles;
  for (FoundGpu& found : discovery.gpus) {
    if (found.unusable.empty()) found.unusable = "CUDA did not start: " + obstacles.front().code;
  }
}

std::vector<Finding> failure_of(const Outcome& probe) {
  if (!probe.findings.empty()) return probe.findings;
  return {driver_finding("driver_failed", "The NVIDIA driver did not list its cards: " + probe.cut_short + ".",
                         "See whether nvidia-smi works, and look for NVRM lines in `sudo dmesg`.")};
}

}  // namespace

Discovery discover_gpus(Supervisor& supervisor, const Settings& settings) {
  Discovery discovery;
  const Outcome listing = run_probe(supervisor, settings, false);
  if (!listing.probe) {
    block_all(discovery, failure_of(listing));
    return discovery;
  }
  discovery.simulated = listing.probe->simulated;
  for (const ProbedGpu& probed : listing.probe->gpus) discovery.gpus.push_back(from_probe(probed));
  const bool sliced = std::ranges::any_of(discovery.gpus, [](const FoundGpu& found) { return found.gpu.mig == true; });
  if (discovery.gpus.empty()) {
    if (const auto finding = why_no_gpus(listing.probe->nvml_result)) block_all(discovery, {*finding});
  } else if (!cuda_worker()) {
    block_all(discovery, {{"cuda_missing", Severity::warning, std::nullopt,
                           "gpubench was built without CUDA, so it cannot measure GPUs.",
                           "Run scripts/quickstart, which offers to fetch a CUDA toolkit."}});
  } else if (sliced || std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) {
    const Outcome visible = run_probe(supervisor, settings, true);
    visible.probe ? keep_visible(discovery.gpus, *visible.probe) : block_all(discovery, failure_of(visible));
  }
  return discovery;
}

}  // namespace bench
