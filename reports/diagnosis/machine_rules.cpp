#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/diagnosis/rules.h"
#include "reports/model/metrics.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

void judge_disk(const Report& report, Findings& findings) {
  const auto& disk = report.machine.disk;
  const bool in_ram = disk && (disk->file_system == "tmpfs" || disk->file_system == "ramfs");
  for (const Result& result : report.results) {
    if (kind_of(result) != MetricKind::disk_read || !is_usable(result)) continue;
    const bool cached = in_ram || number_of(result.details, "device_read_share").value_or(1) < 0.9;
    if (!cached && text_of(result.details, "direct") != "false") continue;
    findings.push_back({"disk_cached", cached ? Severity::warning : Severity::note, "disk",
                        fmt::format("The {} of the disk {} the speed of RAM.",
                                    format_quantity(result.value.value_or(0), "B/s"), cached ? "is" : "may be"),
                        "Run `gpubench disk --dir` with a folder on the drive itself.",
                        cached ? "The reads did not reach a drive." : "The reads went through the page cache."});
  }
}

void judge_proof(const Report& report, Findings& findings) {
  if (std::ranges::none_of(report.results, is_unproven)) return;
  findings.push_back({"disk_unproven", Severity::note, "disk",
                      "The read rates are unproven: nothing here shows whether a drive or a cache supplied the bytes.",
                      "To rule a cache out, give --size more than the RAM of this machine and of any file server.",
                      "A network file system, ZFS before 2.3, or a kernel that does not count reads."});
}

void judge_peers(const Report& report, Findings& findings) {
  const auto is_staged = [](const Result& result) {
    return kind_of(result) == MetricKind::peer_copy && text_of(result.details, "peer_access") == "false";
  };
  if (std::ranges::none_of(report.results, is_staged)) return;
  findings.push_back({"p2p_unavailable", Severity::note, std::nullopt,
                      "Some cards cannot copy to each other directly, and go through the host.",
                      "This is normal for GeForce cards and for mixed models.", "",
                      "Exchanging gradients is slower. Work on one card loses nothing."});
}

void judge_bus(const Machine& machine, Findings& findings) {
  if (machine.gpus.empty() || machine.cards_on_bus.size() <= machine.gpus.size()) return;
  findings.push_back({"gpu_not_listed", Severity::note, std::nullopt,
                      fmt::format("The PCI bus has {} NVIDIA cards, and the driver lists {}.",
                                  machine.cards_on_bus.size(), machine.gpus.size()),
                      "In a container that is normal. Otherwise look for NVRM lines in `sudo dmesg`.",
                      "The others are another user's, lack a power cable, or are too old for this driver."});
}

void judge_neighbours(const Report& report, Findings& findings) {
  std::map<std::string, std::vector<std::string>> gains;
  for (const Heating& heating : heatings_of(report.soaks)) {
    gains[heating.source].push_back(
        heating.cooler_c >= threshold("neighbour_heat_c")
            ? fmt::format("{} ran {:.0f} C cooler", heating.victim, heating.cooler_c)
            : fmt::format("{} ran {} faster", heating.victim, format_percent(heating.faster_share)));
  }
  for (const auto& [source, others] : gains) {
    findings.push_back({"heats_neighbour", Severity::note, source,
                        fmt::format("While {} rested, {}.", source, join(others, " and ")),
                        "If a card throttles, put a gap or a fan between them.", "They breathe its warm air."});
  }
  if (report.soaks.size() < 2 || report.soaks.front().burst) return;
  findings.push_back({"psu_untested", Severity::note, std::nullopt,
                      "A steady load does not show whether the PSU rides out cards that work in step.",
                      "Save your work, and run `gpubench soak --burst`."});
}

}  // namespace

void judge_machine(const Report& report, Findings& findings) {
  judge_disk(report, findings);
  judge_proof(report, findings);
  judge_peers(report, findings);
  judge_bus(report.machine, findings);
  judge_neighbours(report, findings);
}

}  // namespace reports
