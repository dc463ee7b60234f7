#include "bench/runner/gpu_discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "bench/leases/mask.h"
#include "bench/leases/policy.h"
#include "bench/system/driver.h"
#include "bench/system/layout.h"
#include "bench/system/pci.h"
#include "reports/gpu/gpu_specs.h"
#include "reports/support/text.h"

namespace bench {
namespace {

using reports::Finding;
using reports::Severity;

FoundGpu from_probe(const ProbedGpu& probed) {
  FoundGpu found{probed.gpu, probed.gpu.uuid.value_or(""), probed.busy};
  if (probed.error) {
    const CardTrouble trouble = trouble_of(probed.gpu.id, *probed.error);
    found.unusable = trouble.reason;
    found.fault = trouble.fault;
    found.hidden = !trouble.fault;
  }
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

void hide(FoundGpu& found, const std::string& reason) {
  found.hidden = true;
  found.unusable = reason;
}

/// One slice stands for its card: the one that --device names, or else the first that is free.
void choose_slice(FoundGpu& found, std::vector<ProbedSlice> slices, const DeviceChoice& devices) {
  if (slices.empty()) return hide(found, "no MIG slice of it is visible");
  const auto is_named = [&devices](const ProbedSlice& slice) {
    return std::ranges::any_of(devices.named,
                               [&](const std::string& word) { return leases::names_card(word, "", slice.uuid); });
  };
  const ProbedSlice& chosen = *std::ranges::min_element(
      slices, {}, [&](const ProbedSlice& slice) { return std::pair(!is_named(slice), !slice.busy.empty()); });
  found.cuda_id = chosen.uuid;
  found.busy = chosen.busy;
  found.gpu.memory_bytes = chosen.memory_bytes;
}

/// The UUIDs of the cards and slices that CUDA_VISIBLE_DEVICES leaves, given those that CUDA lists under it.
std::set<std::string> within_mask(const char* mask, const Probe& driver, const Probe& cuda) {
  std::vector<std::string> listed;
  listed.reserve(cuda.gpus.size());
  for (const ProbedGpu& device : cuda.gpus) listed.push_back(device.gpu.uuid.value_or(""));
  if (std::ranges::all_of(driver.gpus, [](const ProbedGpu& probed) { return probed.gpu.mig != true; }))
    return {listed.begin(), listed.end()};
  // CUDA lists one slice, and then no other and no whole card, so the mask itself must be read.
  std::vector<leases::CardState> cards;
  for (const ProbedGpu& probed : driver.gpus) {
    cards.push_back({.gpu = probed.gpu, .error = probed.error});
    for (const ProbedSlice& slice : probed.slices)
      cards.push_back({{.uuid = slice.uuid}, nullptr, probed.gpu.uuid.value_or(""), slice.instances});
  }
  return leases::cards_in_mask(mask, false, cards, [&listed] { return listed; });
}

/// `visible` is nothing where no mask is set. Each worker gets a mask of its own, in which no slice hides a card.
void keep_visible(std::vector<FoundGpu>& gpus, const Probe& driver, const std::optional<std::set<std::string>>& visible,
                  const DeviceChoice& devices) {
  const auto is_masked = [&visible](const std::string& uuid) { return visible && !visible->contains(uuid); };
  for (size_t i = 0; i < gpus.size(); ++i) {
    if (!gpus[i].unusable.empty()) continue;
    std::vector<ProbedSlice> slices = driver.gpus[i].slices;
    std::erase_if(slices, [&](const ProbedSlice& slice) { return is_masked(slice.uuid); });
    if (gpus[i].gpu.mig == true) {
      choose_slice(gpus[i], slices, devices);
    } else if (is_masked(gpus[i].cuda_id)) {
      hide(gpus[i], "CUDA_VISIBLE_DEVICES hides it");
    }
  }
}

Outcome run_probe(Supervisor& supervisor, const Settings& settings, bool with_cuda) {
  return supervisor.run({{Job{kProbeTask, {}, settings}, with_cuda}}).front();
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

Discovery discover_gpus(Supervisor& supervisor, const Request& request) {
  const Settings& settings = request.settings;
  Discovery discovery;
  const Outcome listing = run_probe(supervisor, settings, false);
  if (!listing.probe) {
    block_all(discovery, failure_of(listing));
    return discovery;
  }
  discovery.simulated = listing.probe->simulated;
  for (const ProbedGpu& probed : listing.probe->gpus) discovery.gpus.push_back(from_probe(probed));
  if (discovery.gpus.empty()) {
    if (const auto finding = why_no_gpus(listing.probe->nvml_result)) block_all(discovery, {*finding});
  } else if (!cuda_worker()) {
    block_all(discovery, {{"cuda_missing", Severity::warning, std::nullopt,
                           "gpubench was built without CUDA, so it cannot measure GPUs.",
                           "Run scripts/quickstart, which offers to fetch a CUDA toolkit."}});
  } else if (const char* mask = std::getenv("CUDA_VISIBLE_DEVICES"); mask == nullptr) {
    keep_visible(discovery.gpus, *listing.probe, std::nullopt, request.devices);
  } else if (const Outcome cuda = run_probe(supervisor, settings, true); cuda.probe) {
    keep_visible(discovery.gpus, *listing.probe, within_mask(mask, *listing.probe, *cuda.probe), request.devices);
  } else {
    block_all(discovery, failure_of(cuda));
  }
  return discovery;
}

}  // namespace bench
