#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/diagnosis/diagnosis.h"
#include "reports/diagnosis/rules.h"
#include "reports/model/metrics.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

bool is_ram_disk(const std::optional<Disk>& disk) {
  return disk && (disk->file_system == "tmpfs" || disk->file_system == "ramfs");
}

void check_cached_reads(const Report& report, Findings& findings) {
  constexpr double kMinShareFromDrive = 0.9;
  constexpr const char* kRemedy = "Run `gpubench disk --dir` with a folder on the drive itself.";
  for (const Result* read : usable_results(report, MetricKind::disk_read)) {
    const std::string rate = format_quantity(read->value.value_or(0), "B/s");
    const double share_from_drive = number_of(read->details, "device_read_share").value_or(1);
    if (is_ram_disk(report.machine.disk) || share_from_drive < kMinShareFromDrive) {
      findings.push_back({.code = "disk_cached",
                          .severity = Severity::warning,
                          .device = "disk",
                          .message = fmt::format("The {} of the disk is the speed of RAM.", rate),
                          .remedy = kRemedy,
                          .cause = "The reads did not reach a drive."});
    } else if (text_of(read->details, "direct") == "false") {
      findings.push_back({.code = "disk_cached",
                          .severity = Severity::note,
                          .device = "disk",
                          .message = fmt::format("The {} of the disk may be the speed of RAM.", rate),
                          .remedy = kRemedy,
                          .cause = "The reads went through the page cache."});
    }
  }
}

void check_unproven_reads(const Report& report, Findings& findings) {
  if (std::ranges::none_of(report.results, may_be_cached)) return;
  findings.push_back(
      {.code = "disk_unproven",
       .severity = Severity::note,
       .device = "disk",
       .message = "The read rates are unproven: nothing here shows whether a drive or a cache supplied the bytes.",
       .remedy = "To rule a cache out, give --size more than the RAM of this machine and of any file server.",
       .cause = "A network file system, ZFS before 2.3, or a kernel that does not count reads."});
}

void check_peer_access(const Report& report, Findings& findings) {
  const auto lacks_peer_access = [](const Result& result) {
    return kind_of(result) == MetricKind::peer_copy && text_of(result.details, "peer_access") == "false";
  };
  if (std::ranges::none_of(report.results, lacks_peer_access)) return;
  findings.push_back({.code = "p2p_unavailable",
                      .severity = Severity::note,
                      .message = "Some cards cannot copy to each other directly, and go through the host.",
                      .remedy = "This is normal for GeForce cards and for mixed models.",
                      .cost = "Gradient all-reduce is slower. Single-GPU work is not affected."});
}

void check_pci_bus(const Machine& machine, Findings& findings) {
  if (machine.gpus.empty() || machine.cards_on_bus.size() <= machine.gpus.size()) return;
  findings.push_back(
      {.code = "gpu_not_listed",
       .severity = Severity::note,
       .message = fmt::format("The PCI bus has {} NVIDIA cards, and the driver lists {}.", machine.cards_on_bus.size(),
                              machine.gpus.size()),
       .remedy = "In a container that is normal. Otherwise look for NVRM lines in `sudo dmesg`.",
       .cause = "The others belong to another user, lack a power cable, or are too old for this driver."});
}

std::string describe_improvement(const NeighbourHeating& heating) {
  if (heating.cooler_c >= threshold("neighbour_heat_c"))
    return fmt::format("{} ran {:.0f} C cooler", heating.neighbour, heating.cooler_c);
  return fmt::format("{} ran {} faster", heating.neighbour, format_percent(heating.faster_share));
}

void check_neighbour_heating(const Report& report, Findings& findings) {
  std::map<std::string, std::vector<std::string>> by_idle_gpu;
  for (const NeighbourHeating& heating : find_neighbour_heating(report.soaks))
    by_idle_gpu[heating.source].push_back(describe_improvement(heating));
  for (const auto& [id, improvements] : by_idle_gpu) {
    findings.push_back({.code = "heats_neighbour",
                        .severity = Severity::note,
                        .device = id,
                        .message = fmt::format("While {} was idle, {}.", id, join(improvements, " and ")),
                        .remedy = "If a card throttles, put a gap or a fan between them.",
                        .cause = "They take in its exhaust air."});
  }
}

void check_psu_was_tested(const Report& report, Findings& findings) {
  if (report.soaks.size() < 2 || report.soaks.front().burst) return;
  findings.push_back(
      {.code = "psu_untested",
       .severity = Severity::note,
       .message = "A steady load does not show whether the PSU handles power spikes from all GPUs at once.",
       .remedy = "Save your work, and run `gpubench soak --burst`."});
}

}  // namespace

void check_machine(const Report& report, Findings& findings) {
  check_cached_reads(report, findings);
  check_unproven_reads(report, findings);
  check_peer_access(report, findings);
  check_pci_bus(report.machine, findings);
  check_neighbour_heating(report, findings);
  check_psu_was_tested(report, findings);
}

}  // namespace reports
