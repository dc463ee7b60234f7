#include <algorithm>

#include "planner/search/speed_checks.h"
#include "planner/views/estimate_data.h"
#include "planner/views/json_parts.h"
#include "planner/views/labels.h"
#include "planner/views/page_parts.h"
#include "planner/views/plan_summary.h"
#include "planner/views/screen.h"
#include "planner/views/sections.h"
#include "planner/views/views.h"
#include "planner/workload/engine.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string estimate_title(const std::vector<MachineEstimate>& machines) {
  const std::string work = work_title(machines.front().workload);
  if (machines.size() > 1) return fmt::format("gpuplan: {} on {} machines", work, machines.size());
  return fmt::format("gpuplan: {} on {}", work, machines.front().machine.title());
}

std::string memory_needed_text(const Estimate& estimate) {
  const MemoryFit& fit = estimate.fit;
  const MachineModel& machine = estimate.machine_model;
  std::string ram = format_size(fit.footprint.host) + " of RAM";
  if (machine.cards == 0) return ram;
  const std::string size = format_size(fit.footprint.total());
  if (machine.unified_memory && machine.cards == 1)
    return fmt::format("{} of the {} that the GPU may use", size, format_size(fit.available));
  const bool has_unlike_cards = fit.placement && !machine.mixed_cards.empty();
  std::string vram = size + (has_unlike_cards ? " of VRAM on the fullest GPU" : " of VRAM per GPU");
  return fit.is_offloaded() ? vram + " and " + ram : vram;
}

std::string fit_text(const Estimate& estimate) {
  const std::string memory = memory_needed_text(estimate);
  if (estimate.fit.fits == false) return fmt::format("It does not fit: it needs {}.", memory);
  return fmt::format("{} {}.", estimate.fit.fits.has_value() ? "It fits, using" : "It needs", memory);
}

std::string basis_remark(const Estimate& estimate) {
  if (estimate.step_measured && estimate.latency) return " It is calibrated on the report's runs.";
  if (!estimate.prediction || estimate.validated || estimate.fit.fits == false) return "";
  return " No published run of this kind checks the speed.";
}

/// Whether the workload fits, and how fast it runs.
std::string summary_text(const Workload& workload, const Estimate& estimate) {
  if (estimate.fit.fits == false) return fit_text(estimate);
  // After a prompt, the mean speed of a request is not the speed at which its text appears.
  const bool mean_misleads = workload.task == Task::generate && workload.prompt > 0 && workload.users == 1;
  const std::string fit = meets_targets(workload, estimate) || !estimate.prediction
                              ? fit_text(estimate)
                              : "It misses the target. " + fit_text(estimate);
  if (mean_misleads && estimate.latency) return fit + basis_remark(estimate);
  return fmt::format("{} The speed is {}.{}", fit, speed_text(workload, estimate), basis_remark(estimate));
}

const char* fits_cell(const MemoryFit& fit) {
  if (!fit.fits.has_value()) return "unknown";
  return *fit.fits ? "yes" : "no";
}

std::vector<std::string> comparison_row(const MachineEstimate& result, const MachineEstimate& baseline) {
  const Estimate& estimate = result.estimate;
  std::string speed = "unknown";
  std::string bottleneck;
  if (estimate.prediction) {
    speed = rate_text(result.workload, estimate.prediction->throughput());
    bottleneck = bottleneck_title(*estimate.prediction);
  }
  std::string ratio;
  if (const auto relative = relative_speed(result, baseline)) ratio = format_number(*relative, 2);
  return {result.machine.label,
          result.machine.title(),
          fits_cell(estimate.fit),
          speed,
          ratio,
          basis_title(estimate.is_measured(), result.machine.simulated),
          bottleneck};
}

void add_comparison(const std::vector<MachineEstimate>& machines, const std::vector<Finding>& findings,
                    Document& document) {
  Table table{{{"Machine"}, {"GPUs"}, {"Fits"}, {"Speed", true}, {"Ratio", true}, {"Basis"}, {"Bottleneck"}}};
  Facts summaries;
  for (const MachineEstimate& result : machines) {
    table.rows.push_back(comparison_row(result, machines.front()));
    summaries.rows.emplace_back(result.machine.label, summary_text(result.workload, result.estimate));
  }
  document.add(std::move(table));
  if (!findings.empty()) document.add(FindingList{findings});
  document.add(std::move(summaries));
}

void add_answer(const MachineEstimate& result, Document& document) {
  document.add(Paragraph{.text = summary_text(result.workload, result.estimate), .bold = true});
  if (result.workload.nodes > 1) document.add(Paragraph{"Cluster: " + cluster_text(result.workload, result.estimate)});
  Facts facts = serving_facts(result.workload, result.estimate);
  append_rows(facts, goal_facts(result.workload, result.estimate));
  if (!facts.rows.empty()) document.add(std::move(facts));
}

void add_single_machine(const MachineEstimate& result, const std::vector<Finding>& findings, const Currency& currency,
                        Document& document) {
  add_answer(result, document);
  add_engine_command(result.workload, result.estimate, document);
  if (!findings.empty()) document.add(FindingList{findings});
  add_workload(result.workload, result.estimate, result.machine.simulated, currency, document);
  add_scaling(result.workload, result.estimate.machine_model, result.shows_scaling, document);
}

/// Returns the number of findings that there was no room for.
size_t add_brief_machine(const MachineEstimate& result, const Currency& currency, const Room& room,
                         Document& document) {
  const Brevity brevity = room.brevity;
  const Workload& workload = result.workload;
  const Estimate& estimate = result.estimate;
  add_answer(result, document);
  add_wrapped_command(workload, estimate, brevity, document);
  const size_t hidden = add_findings(result.findings, room, document);
  if (brevity >= Brevity::few_findings) return hidden;
  if (Facts limits = limit_facts(workload, estimate); !limits.rows.empty()) document.add(std::move(limits));
  add_ways_to_fit(workload, estimate.ways_to_fit, currency, document);
  if (brevity < Brevity::warning_remedies) add_speedups(estimate, currency, document);
  if (auto table = load_table(workload, estimate, brevity < Brevity::short_lists ? 7 : 0))
    document.add(*std::move(table));
  return hidden;
}

Document titled_document(const std::vector<MachineEstimate>& machines) {
  Document document{estimate_title(machines)};
  if (any_simulated(machines)) document.add(Paragraph{.text = kSimulatedNotice, .bold = true});
  return document;
}

/// Among several machines, a line starts with the name of the one that it is about.
std::string label_prefix(const MachineEstimate& result, const std::vector<MachineEstimate>& machines) {
  if (machines.size() == 1) return "";
  return result.machine.label + ": ";
}

}  // namespace

std::vector<Finding> findings_of(const std::vector<MachineEstimate>& machines) {
  std::vector<Finding> all;
  for (const MachineEstimate& result : machines) {
    for (Finding finding : result.findings) {
      finding.message.insert(0, label_prefix(result, machines));
      all.push_back(finding);
    }
  }
  sort_by_severity(all);
  return all;
}

Document estimate_screen(const std::vector<MachineEstimate>& machines, const Currency& currency,
                         const Defaults& defaults) {
  const MachineEstimate& first = machines.front();
  Document screen = fit_to_screen([&](const Room& room) {
    Document document = titled_document(machines);
    size_t hidden = 0;
    if (machines.size() > 1) {
      add_comparison(machines, {}, document);
      hidden = add_findings(findings_of(machines), room, document);
    } else {
      hidden = add_brief_machine(first, currency, room, document);
    }
    add_footer(defaults, hidden, document);
    return document;
  });
  if (machines.size() == 1 && first.shows_scaling)
    add_scaling(first.workload, first.estimate.machine_model, /*requested=*/true, screen);
  return screen;
}

Document estimate_page(const std::vector<MachineEstimate>& machines, const Currency& currency,
                       const Defaults& defaults) {
  if (machines.size() > 1) return estimate_screen(machines, currency, defaults);
  const MachineEstimate& result = machines.front();
  const Workload& workload = result.workload;
  const Estimate& estimate = result.estimate;
  Document document = titled_document(machines);
  document.key_figures = speed_figures(workload, estimate);
  add_answer(result, document);
  document.add(memory_bars(workload, estimate));
  add_unless_empty(limit_facts(workload, estimate), document);
  add_unless_empty(result.findings, document);
  add_footer(defaults, 0, document);
  add_section("What to change", document, [&] {
    add_ways_to_fit(workload, estimate.ways_to_fit, currency, document);
    add_speedups(estimate, currency, document);
  });
  add_section("How to start it", document, [&] { add_wrapped_command(workload, estimate, Brevity::none, document); });
  add_load_curve(workload, estimate, document);
  return document;
}

Document estimate_view(const std::vector<MachineEstimate>& machines, const Currency& currency,
                       std::vector<std::string> assumptions) {
  const std::vector<Finding> findings = findings_of(machines);
  for (const MachineEstimate& result : machines) {
    for (const std::string& line : result.assumptions) assumptions.push_back(label_prefix(result, machines) + line);
  }

  Document document = titled_document(machines);
  if (machines.size() > 1) {
    add_comparison(machines, findings, document);
  } else {
    add_single_machine(machines.front(), findings, currency, document);
  }
  document.add(Heading{"Assumptions"});
  document.add(List{assumptions});
  document.records = estimate_records(machines);

  Json json = json_header(findings, assumptions);
  json.update(estimate_json(machines, currency));
  document.json = pretty_json(json);
  return document;
}

}  // namespace planner
