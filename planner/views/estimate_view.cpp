#include <algorithm>

#include "planner/views/json_parts.h"
#include "planner/views/labels.h"
#include "planner/views/sections.h"
#include "planner/views/views.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string gpus_text(const MachineEstimate& machine) {
  return fmt::format("{} x {}", machine.card.count, machine.card.name);
}

std::string estimate_title(const Workload& workload, const std::vector<MachineEstimate>& machines) {
  if (machines.size() > 1) return fmt::format("gpuplan: {} on {} machines", work_title(workload), machines.size());
  return fmt::format("gpuplan: {} on {}", work_title(workload), gpus_text(machines.front()));
}

/// Whether the workload fits, and how fast it runs.
std::string summary_text(const Workload& workload, const Estimate& estimate) {
  const std::string vram = format_size(estimate.fit.footprint.total());
  if (estimate.fit.fits == false) return fmt::format("It does not fit: it needs {} of VRAM per GPU.", vram);
  const char* opening = estimate.fit.fits.has_value() ? "It fits, using" : "It needs";
  return fmt::format("{} {} of VRAM per GPU. The speed is {}.", opening, vram, speed_text(workload, estimate));
}

std::optional<double> relative_speed(const MachineEstimate& machine, const MachineEstimate& baseline) {
  const auto throughput = machine.estimate.throughput();
  const auto baseline_throughput = baseline.estimate.throughput();
  if (!throughput || !baseline_throughput) return std::nullopt;
  return *throughput / *baseline_throughput;
}

const char* fits_cell(const MemoryFit& fit) {
  if (!fit.fits.has_value()) return "unknown";
  return *fit.fits ? "yes" : "no";
}

std::vector<std::string> comparison_row(const Workload& workload, const MachineEstimate& machine,
                                        const MachineEstimate& baseline) {
  const Estimate& estimate = machine.estimate;
  std::string speed = "unknown";
  std::string bottleneck;
  if (estimate.prediction) {
    speed = rate_text(workload, estimate.prediction->throughput());
    bottleneck = bottleneck_title(*estimate.prediction);
  }
  std::string ratio;
  if (const auto relative = relative_speed(machine, baseline)) ratio = format_number(*relative, 2);
  return {machine.label,
          gpus_text(machine),
          fits_cell(estimate.fit),
          speed,
          ratio,
          basis_title(estimate.is_measured(), machine.simulated),
          bottleneck};
}

void add_comparison(const Workload& workload, const std::vector<MachineEstimate>& machines,
                    const std::vector<Finding>& findings, Document& document) {
  Table table{{{"Machine"}, {"GPUs"}, {"Fits"}, {"Speed", true}, {"Ratio", true}, {"Basis"}, {"Bottleneck"}}};
  Facts summaries;
  for (const MachineEstimate& machine : machines) {
    table.rows.push_back(comparison_row(workload, machine, machines.front()));
    summaries.rows.emplace_back(machine.label, summary_text(workload, machine.estimate));
  }
  document.add(std::move(table));
  if (!findings.empty()) document.add(FindingList{findings});
  document.add(std::move(summaries));
}

void add_single_machine(const Workload& workload, const MachineEstimate& machine, const std::vector<Finding>& findings,
                        const Currency& currency, Document& document) {
  document.add(Paragraph{.text = summary_text(workload, machine.estimate), .bold = true});
  if (workload.nodes > 1) document.add(Paragraph{"Cluster: " + cluster_text(machine.workload, machine.estimate)});
  if (!findings.empty()) document.add(FindingList{findings});
  add_workload(machine.workload, machine.estimate, machine.simulated, currency, document);
  add_scaling(machine.workload, machine.estimate.machine_model, machine.shows_scaling, document);
}

Records estimate_records(const Workload& workload, const std::vector<MachineEstimate>& machines) {
  Records records{{"machine", "gpu", "gpus", "model", "task", "precision", "stack", "parallel", "fits",
                   "vram_bytes_per_gpu", "host_bytes", "throughput", "low", "high", "unit", "bottleneck", "basis",
                   "simulated"}};
  for (const MachineEstimate& machine : machines) {
    const Estimate& estimate = machine.estimate;
    std::optional<double> low;
    std::optional<double> high;
    std::string bottleneck;
    if (estimate.prediction) {
      low = estimate.range.low;
      high = estimate.range.high;
      bottleneck = bottleneck_of(*estimate.prediction);
    }
    records.rows.push_back({machine.label, machine.card.name, int64_t{machine.card.count}, workload.architecture.name,
                            name_of(workload.task), name_of(workload.precision), name_of(workload.stack),
                            name_of(estimate.fit.parallel), cell_or_empty(estimate.fit.fits),
                            std::round(estimate.fit.footprint.total()), std::round(estimate.fit.footprint.host),
                            cell_or_empty(estimate.throughput()), cell_or_empty(low), cell_or_empty(high),
                            std::string(workload.unit()), bottleneck, std::string(basis_name(estimate.is_measured())),
                            machine.simulated});
  }
  return records;
}

bool any_simulated(const std::vector<MachineEstimate>& machines) {
  return std::ranges::any_of(machines, &MachineEstimate::simulated);
}

/// The top-level keys describe the first machine, and "machines" lists each one that came from a report.
Json estimate_json(const Workload& workload, const std::vector<MachineEstimate>& machines, const Currency& currency) {
  const MachineEstimate& first = machines.front();
  Json json{{"simulated", any_simulated(machines)},
            {"gpu", first.card.name},
            {"currency", currency.code},
            {"memory", ram_json(first.ram)},
            {"workload", workload_json(workload, first.estimate)}};
  add_scaling_json(first.workload, first.estimate, {}, json);
  for (const MachineEstimate& machine : machines) {
    if (machine.file.empty()) continue;
    json["machines"].push_back({{"machine", machine.label},
                                {"file", machine.file},
                                {"gpu", machine.card.name},
                                {"simulated", machine.simulated},
                                {"ratio", rounded(relative_speed(machine, first))},
                                {"workload", workload_json(workload, machine.estimate)}});
  }
  return json;
}

/// Among several machines, a line starts with the name of the one that it is about.
std::string label_prefix(const MachineEstimate& machine, const std::vector<MachineEstimate>& machines) {
  if (machines.size() == 1) return "";
  return machine.label + ": ";
}

}  // namespace

std::vector<Finding> findings_of(const std::vector<MachineEstimate>& machines) {
  std::vector<Finding> all;
  for (const MachineEstimate& machine : machines) {
    for (Finding finding : machine.findings) {
      finding.message.insert(0, label_prefix(machine, machines));
      all.push_back(finding);
    }
  }
  sort_by_severity(all);
  return all;
}

Document estimate_view(const Workload& workload, const std::vector<MachineEstimate>& machines, const Currency& currency,
                       std::vector<std::string> assumptions) {
  const std::vector<Finding> findings = findings_of(machines);
  for (const MachineEstimate& machine : machines) {
    for (const std::string& line : machine.assumptions) assumptions.push_back(label_prefix(machine, machines) + line);
  }

  Document document{estimate_title(workload, machines)};
  if (any_simulated(machines)) document.add(Paragraph{.text = kSimulatedNotice, .bold = true});
  if (machines.size() > 1) {
    add_comparison(workload, machines, findings, document);
  } else {
    add_single_machine(workload, machines.front(), findings, currency, document);
  }
  document.add(Heading{"Assumptions"});
  document.add(List{assumptions});
  document.records = estimate_records(workload, machines);

  Json json = json_header(findings, assumptions);
  json.update(estimate_json(workload, machines, currency));
  document.json = pretty_json(json);
  return document;
}

}  // namespace planner
