#include "reports/views/rate_checks_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/diagnosis/rate_checks.h"
#include "reports/gpu/expected_rates.h"
#include "reports/support/json.h"
#include "reports/support/units.h"

namespace reports {
namespace {

/// Scales the references up to the link that the GPU and its slot support, so that a degraded link shows as a short
/// bar.
void scale_to_full_link(const Card& card, RateCheck& check) {
  const PcieLink& link = card.gpu.pcie;
  if (!link.slot_width || !link.max_width) return;
  const int lanes = usable_lanes(card, std::min(*link.slot_width, *link.max_width));
  const double full_rate = expected_copy_rate(std::max(link.gen, link.max_gen), lanes).value_or(0);
  const double factor = std::max(1.0, full_rate / check.expected);
  check.peak *= factor;
  check.expected *= factor;
  check.minimum *= factor;
}

std::vector<RateCheck> checks_to_show(const Card& card) {
  std::vector<RateCheck> checks = rate_checks_of(card);
  for (RateCheck& check : checks) {
    if (kind_of(*check.result) == MetricKind::host_copy) scale_to_full_link(card, check);
  }
  return checks;
}

Bar bar_of(const RateCheck& check) {
  // The length of the bar's track, as a multiple of the normal rate.
  constexpr double kTrackLength = 1.25;
  Bar bar{.label = check.title,
          .value = check.value(),
          .full = kTrackLength * check.expected,
          .mark = check.expected,
          .text = fmt::format("{}, {} of normal", format_quantity(check.value(), check.result->unit),
                              format_percent(check.value() / check.expected))};
  if (check.is_low()) {
    bar.text += ": LOW";
    bar.tone = Tone::bad;
  }
  return bar;
}

}  // namespace

void add_rate_checks(const Report& report, Document& document) {
  std::vector<Bars> charts;
  for (const Card& card : cards_of(report)) {
    Bars chart{fmt::format("{}: {}", card.gpu.id, card.model())};
    for (const RateCheck& check : checks_to_show(card)) chart.bars.push_back(bar_of(check));
    if (!chart.bars.empty()) charts.push_back(std::move(chart));
  }
  if (charts.empty()) return;
  document.add(Heading{"Measured against normal, which the line marks"});
  for (Bars& chart : charts) document.add(std::move(chart));
}

Json rate_checks_json(const Report& report) {
  Json list = Json::array();
  for (const Card& card : cards_of(report)) {
    for (const RateCheck& check : checks_to_show(card)) {
      list.push_back({{"device", card.gpu.id},
                      {"benchmark", check.result->benchmark},
                      {"params", write_json(check.result->params)},
                      {"unit", check.result->unit},
                      {"measured", check.value()},
                      {"expected", check.expected},
                      {"least", check.minimum},
                      {"peak", check.peak}});
    }
  }
  return list;
}

}  // namespace reports
