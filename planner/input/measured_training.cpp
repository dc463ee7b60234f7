#include "planner/input/measured_training.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/model/metrics.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {

using reports::number_of;
using reports::text_of;

void add_steps(const reports::Report& report, const reports::Gpu& gpu, MeasuredRates& rates) {
  const std::vector<std::string> names = names_of(Precision{});
  for (const reports::Result& result : report.results) {
    const auto name = std::ranges::find(names, text_of(result.params, "precision"));
    const double batch = number_of(result.params, "batch").value_or(0);
    if (reports::kind_of(result) != reports::MetricKind::training || result.device != gpu.id ||
        !reports::is_usable(result) || name == names.end() || batch < 1 || batch > kMaxSequences)
      continue;
    const MeasuredStep step{text_of(result.params, "model"), static_cast<Precision>(name - names.begin()),
                            static_cast<int>(batch), reports::speed_of(result)};
    const auto known = std::ranges::find_if(rates.steps, [&](const MeasuredStep& other) {
      return other.model == step.model && other.precision == step.precision;
    });
    if (known == rates.steps.end()) {
      rates.steps.push_back(step);
    } else if (std::pair(-step.batch, step.items_per_s) < std::pair(-known->batch, known->items_per_s)) {
      *known = step;
    }
  }
}

void add_training(const reports::Report& report, MeasuredMachine& machine) {
  MeasuredLoader loader;
  for (const reports::Result& result : report.results) {
    const auto seconds = number_of(result.details, "core_s_per_item");
    if (reports::kind_of(result) != reports::MetricKind::loader || !reports::is_usable(result) || seconds <= 0.0)
      continue;
    const bool decodes = text_of(result.params, "preprocessing") == "on_the_fly";
    // Cores cost most when all of them work.
    auto& kept = decodes ? loader.decode_core_s : loader.prepared_core_s;
    kept = std::max(kept, seconds);
    if (const auto bytes = number_of(result.details, "bytes_per_item");
        decodes && bytes > 0.0 && text_of(result.params, "images") == "own")
      loader.jpeg_bytes = bytes;
  }
  if (loader.decode_core_s) {
    if (!machine.rates) machine.rates.emplace();
    machine.rates->loader = loader;
    machine.assumptions.push_back(fmt::format(
        "From the report, in place of the estimate: an image takes {} of a core{}. A Python loader takes more",
        reports::format_quantity(*loader.decode_core_s, "s"),
        loader.jpeg_bytes ? " and " + reports::format_quantity(*loader.jpeg_bytes, "B") + " on disk" : ""));
  }
  if (!machine.rates || machine.rates->steps.empty()) return;
  std::vector<std::string> steps;
  steps.reserve(machine.rates->steps.size());
  for (const MeasuredStep& step : machine.rates->steps)
    steps.push_back(step.model + " in " + reports::name_of(step.precision));
  machine.assumptions.push_back("From the report: the training step of " + reports::join(steps));
}

}  // namespace planner
