// The changes that would make a workload fit or run faster.

#include <fmt/format.h>

#include <algorithm>

#include "planner/views/labels.h"
#include "planner/views/sections.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string change_cost_text(const Suggestion& change, const Currency& currency) {
  if (change.host_bytes) return format_size(*change.host_bytes) + " of RAM";
  if (change.price != 0.0) return price_text(change.price, currency);
  return change.trades_quality ? "some quality" : "nothing";
}

std::string gain_text(const Suggestion& change, const Prediction& baseline) {
  return format_percent(change.throughput.value_or(0) / baseline.throughput() - 1);
}

}  // namespace

std::string speedup_text(const Suggestion& change, const Prediction& baseline, const Currency& currency) {
  std::string action = change.what;
  if (!change.flags.empty()) action += " (" + change.flags + ")";
  return fmt::format("{}: {} faster; cost: {}", action, gain_text(change, baseline),
                     change_cost_text(change, currency));
}

void add_ways_to_fit(const Workload& workload, const std::vector<Suggestion>& changes, const Currency& currency,
                     Document& document) {
  if (changes.empty()) return;
  Table table{{{"Change"}, {"VRAM", true}, {rate_unit(workload), true}, {"Costs", true}, {"Flags"}}};
  for (const Suggestion& change : changes) {
    std::string speed;
    if (change.throughput) speed = rate_number(in_rate_unit(workload, *change.throughput));
    table.rows.push_back(
        {change.what, format_size(change.vram_bytes), speed, change_cost_text(change, currency), change.flags});
  }
  document.add(Heading{"What would make it fit"});
  document.add(std::move(table));
}

void add_speedups(const Estimate& estimate, const Currency& currency, Document& document) {
  if (estimate.speedups.empty()) return;
  Table table{{{"To go faster"}, {"Gain", true}, {"Costs", true}, {"Flags"}}};
  for (const Suggestion& change : estimate.speedups) {
    table.rows.push_back({change.what, fmt::format("+{}", gain_text(change, *estimate.prediction)),
                          change_cost_text(change, currency), change.flags});
  }
  document.add(std::move(table));
  const auto replaces_gpu = [](const Suggestion& change) { return change.flags.starts_with("--gpu "); };
  if (std::ranges::any_of(estimate.speedups, replaces_gpu)) {
    document.add(Paragraph{"Each cost is that of the new parts alone. For a whole build, plan again with that --gpu."});
  }
}

}  // namespace planner
