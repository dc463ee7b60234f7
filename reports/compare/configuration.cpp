#include "reports/compare/configuration.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/support/units.h"

namespace reports {
namespace {

using Text = std::optional<std::string>;

template <class T>
Text text(const std::optional<T>& value, const char* pattern = "{}") {
  return value ? Text(fmt::format(fmt::runtime(pattern), *value)) : std::nullopt;
}

/// Whole GiB, because what the kernel and the driver keep varies from boot to boot.
Text size(const std::optional<int64_t>& bytes) {
  return bytes ? Text(fmt::format("{:.0f} GiB", static_cast<double>(*bytes) / kGiB)) : std::nullopt;
}

Text detail(const Report& report, const char* key) {
  const auto found =
      std::ranges::find_if(report.results, [key](const Result& result) { return result.details.contains(key); });
  return found == report.results.end() ? std::nullopt : Text(text_of(found->details, key));
}

using Settings = std::vector<std::pair<const char*, Text>>;

Settings settings_of(const Report& report) {
  const Machine& machine = report.machine;
  const Disk disk = machine.disk.value_or(Disk{});
  return {{"gpubench", report.version},
          {"mode", report.mode},
          {"system", machine.os},
          {"kernel", machine.kernel},
          {"driver", machine.gpus.empty() ? std::nullopt : machine.gpus.front().driver},
          {"cuBLASLt", detail(report, "cublaslt")},
          {"virtual machine", text(machine.virtual_machine)},
          {"CPU", machine.cpu.name},
          {"cores", text(machine.cpu.cores)},
          {"usable cores", text(machine.cpu.usable_cores)},
          {"RAM", size(machine.memory_bytes)},
          {"disk", disk.model},
          {"file system", disk.file_system}};
}

Settings settings_of(const Gpu& gpu) {
  return {{"model", gpu.name},
          {"card", gpu.uuid},
          {"memory", size(gpu.memory_bytes)},
          {"VBIOS", gpu.vbios},
          {"power limit", text(gpu.power_limit_w, "{:.0f} W")},
          {"highest clock", text(gpu.max_sm_clock_mhz, "{} MHz")},
          {"MIG", text(gpu.mig)},
          {"PCI address", gpu.pci_address},
          {"PCIe generation", text(gpu.pcie.gen, "Gen{}")},
          {"PCIe width", text(gpu.pcie.width, "x{}")}};
}

void add_changes(const std::string& prefix, const Settings& before, const Settings& after,
                 std::vector<ConfigurationChange>& changes) {
  for (size_t i = 0; i < before.size(); ++i) {
    const Text& old = before[i].second;
    const Text& now = after[i].second;
    if (old && now && old != now) changes.push_back({prefix + before[i].first, *old, *now});
  }
}

}  // namespace

std::vector<ConfigurationChange> configuration_changes(const Report& before, const Report& after) {
  std::vector<ConfigurationChange> changes;
  add_changes("", settings_of(before), settings_of(after), changes);
  std::vector<Gpu> old = before.machine.gpus;
  std::vector<Gpu> now = after.machine.gpus;
  // A card is followed by its UUID, so that one that is gone does not look like a change in all after it.
  for (const bool by_uuid : {true, false}) {
    for (auto gpu = now.begin(); gpu != now.end();) {
      const auto same = std::ranges::find_if(
          old, [&](const Gpu& other) { return by_uuid ? gpu->uuid && other.uuid == gpu->uuid : other.id == gpu->id; });
      if (same == old.end()) {
        ++gpu;
        continue;
      }
      add_changes(gpu->id + " ", settings_of(*same), settings_of(*gpu), changes);
      old.erase(same);
      gpu = now.erase(gpu);
    }
  }
  for (const Gpu& gpu : old) changes.push_back({gpu.id, gpu.name.value_or("unknown GPU"), "absent"});
  for (const Gpu& gpu : now) changes.push_back({gpu.id, "absent", gpu.name.value_or("unknown GPU")});
  return changes;
}

}  // namespace reports
