#include <algorithm>

#include "planner/views/json_parts.h"
#include "planner/views/views.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string cards_text(const Trial& trial) { return fmt::format("{} x {}", trial.card.count, trial.card.name); }

std::string answer_text(const Work& work, const Trial& trial) {
  const Estimate& estimate = trial.estimate;
  const std::string needs = format_size(estimate.fit.footprint.total());
  if (estimate.fit.fits == false) return fmt::format("It does not fit: it needs {} on each card.", needs);
  return fmt::format("{} {} on each card. The speed is {}.", estimate.fit.fits ? "It fits, in" : "It needs", needs,
                     speed_text(work, estimate));
}

/// As a multiple of the first machine's.
std::optional<double> relative_speed(const Trial& trial, const Trial& first) {
  const auto own = trial.estimate.throughput();
  return own && first.estimate.prediction ? std::optional(*own / first.estimate.prediction->throughput())
                                          : std::nullopt;
}

Table comparison(const Work& work, const std::vector<Trial>& trials) {
  Table table{{{"Machine"}, {"Cards"}, {"Fits"}, {"Speed", true}, {"Ratio", true}, {"Rates"}, {"Bottleneck"}}};
  for (const Trial& trial : trials) {
    const Estimate& estimate = trial.estimate;
    const auto ratio = relative_speed(trial, trials.front());
    table.rows.push_back({trial.label, cards_text(trial),
                          !estimate.fit.fits   ? "unknown"
                          : *estimate.fit.fits ? "yes"
                                               : "no",
                          estimate.prediction ? rate_text(work, estimate.prediction->throughput()) : "unknown",
                          ratio ? format_number(*ratio, 2) : "",
                          !estimate.is_measured() ? "modelled"
                          : trial.simulated       ? "simulated"
                                                  : "measured",
                          estimate.prediction ? bottleneck_title(bottleneck_of(*estimate.prediction)) : ""});
  }
  return table;
}

Records records_of(const Work& work, const std::vector<Trial>& trials) {
  Records records{{"machine", "gpu", "gpus", "model", "task", "precision", "stack", "parallel", "fits",
                   "vram_bytes_per_gpu", "host_bytes", "throughput", "low", "high", "unit", "bottleneck", "basis",
                   "simulated"}};
  for (const Trial& trial : trials) {
    const Estimate& estimate = trial.estimate;
    const auto if_known = [&](const Scalar& value) { return estimate.prediction ? value : Scalar(std::string()); };
    records.rows.push_back(
        {trial.label, trial.card.name, int64_t{trial.card.count}, work.network.name, name_of(work.task),
         name_of(work.precision), name_of(work.stack), name_of(estimate.fit.parallel), cell_or_empty(estimate.fit.fits),
         std::round(estimate.fit.footprint.total()), std::round(estimate.fit.footprint.host),
         cell_or_empty(estimate.throughput()), if_known(estimate.range.low), if_known(estimate.range.high),
         std::string(work.unit()), std::string(estimate.prediction ? bottleneck_of(*estimate.prediction) : ""),
         std::string(estimate.is_measured() ? "measured" : "modelled"), trial.simulated});
  }
  return records;
}

}  // namespace

std::vector<Finding> findings_of(const std::vector<Trial>& trials) {
  std::vector<Finding> all;
  for (const Trial& trial : trials) {
    for (Finding finding : trial.findings) {
      if (trials.size() > 1) finding.message = trial.label + ": " + finding.message;
      all.push_back(finding);
    }
  }
  sort_by_severity(all);
  return all;
}

Document estimate_view(const Work& work, const std::vector<Trial>& trials, const Currency& currency,
                       std::vector<std::string> assumptions) {
  const Trial& first = trials.front();
  const bool several = trials.size() > 1;
  const bool simulated = std::ranges::any_of(trials, &Trial::simulated);
  const std::vector<Finding> findings = findings_of(trials);
  for (const Trial& trial : trials) {
    for (const std::string& line : trial.assumptions) assumptions.push_back(several ? trial.label + ": " + line : line);
  }
  Document document{fmt::format("gpuplan: {} on {}", work_title(work),
                                several ? fmt::format("{} machines", trials.size()) : cards_text(first))};
  if (simulated) document.add(Paragraph{kSimulatedNotice, true});
  several ? document.add(comparison(work, trials)) : document.add(Paragraph{answer_text(work, first), true});
  if (work.nodes > 1 && !several) document.add(Paragraph{"Cluster: " + cluster_text(first.work, first.estimate)});
  if (!findings.empty()) document.add(FindingList{findings});
  if (several) {
    Facts ranges;
    for (const Trial& trial : trials) ranges.rows.emplace_back(trial.label, answer_text(work, trial));
    document.add(std::move(ranges));
  } else {
    add_workload(work, first.estimate, simulated, currency, document);
    add_scaling(first.work, first.estimate.setup, first.shows_scaling, document);
  }
  document.add(Heading{"Assumptions"});
  document.add(List{assumptions});
  document.records = records_of(work, trials);

  Json json = json_heading(findings, assumptions);
  json.update({{"simulated", simulated},
               {"gpu", first.card.name},
               {"currency", currency.code},
               {"memory", ram_json(first.ram)},
               {"workload", workload_json(work, first.estimate)}});
  if (Json scaling = scaling_json(first.work, first.estimate.setup); !scaling.is_null())
    json["scaling"] = std::move(scaling);
  if (work.nodes > 1) json["cluster"] = cluster_json(first.work, first.estimate, {});
  for (const Trial& trial : trials) {
    if (trial.file.empty()) continue;
    json["machines"].push_back({{"machine", trial.label},
                                {"file", trial.file},
                                {"gpu", trial.card.name},
                                {"simulated", trial.simulated},
                                {"ratio", tidy(relative_speed(trial, first))},
                                {"workload", workload_json(work, trial.estimate)}});
  }
  document.json = pretty_json(json);
  return document;
}

}  // namespace planner
