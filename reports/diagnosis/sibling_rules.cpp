#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/diagnosis/readings.h"
#include "reports/diagnosis/rules.h"
#include "reports/model/figures.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

// Siblings are GPUs of the same model in one machine. They should be about equally fast.
namespace reports {
namespace {

/// One GPU's result, and the median of its siblings' results for the same case.
struct SiblingComparison {
  const Result* result;
  double sibling_median;
  size_t sibling_count;

  double share() const { return result->value.value_or(0) / sibling_median; }
};

bool measures_the_gpu_itself(MetricKind kind) {
  return kind == MetricKind::gemm || kind == MetricKind::memory_bandwidth || kind == MetricKind::soak;
}

/// Results of one benchmark are comparable if they have the same key. Empty for a result that is not compared.
std::optional<std::string> comparison_key(const Card& card, const Result& result) {
  if (!is_usable(result) || !card.gpu.name || card.gpu.mig == true || was_throttled(card, result)) return std::nullopt;
  const MetricKind kind = kind_of(result);
  if (kind == MetricKind::host_copy) {
    const PcieLink& link = card.gpu.pcie;
    return fmt::format("{} {} {}", card.model(), link.gen.value_or(0), link.width.value_or(0));
  }
  if (!measures_the_gpu_itself(kind) || !is_representative(card, result)) return std::nullopt;
  return fmt::format("{} {:.0f} {}", card.model(), card.gpu.power_limit_w.value_or(0), describe_case(result.params));
}

using ResultsByCard = std::map<const Card*, const Result*>;
using ComparableGroups = std::map<std::pair<std::string, std::string>, ResultsByCard>;  // by benchmark and key

ComparableGroups group_comparable_results(const std::vector<Card>& cards) {
  ComparableGroups groups;
  for (const Card& card : cards) {
    const Result* copy = slower_direction_copy(card);
    for (const Result* result : card.results) {
      if (kind_of(*result) == MetricKind::host_copy && result != copy) continue;
      if (const auto key = comparison_key(card, *result)) groups[{result->benchmark, *key}][&card] = result;
    }
  }
  return groups;
}

std::vector<double> sibling_values(const ResultsByCard& group, const Card* card) {
  std::vector<double> values;
  for (const auto& [other, result] : group) {
    if (other != card) values.push_back(result->value.value_or(0));
  }
  return values;
}

double minimum_share(const SiblingComparison& comparison) {
  if (kind_of(*comparison.result) == MetricKind::host_copy) return threshold("pcie_sibling_share");
  if (comparison.sibling_count == 1) return 1 - threshold("pair_slow_share");
  return 1 - threshold("outlier_share");
}

std::string describe_gap(const Card& card, const SiblingComparison& comparison) {
  const Result& result = *comparison.result;
  std::string others = "cards of its model reach";
  if (comparison.sibling_count == 1) others = card.model() + " reaches";
  return fmt::format("{} reaches {} in {} {}, while the other {} {}.", card.gpu.id,
                     format_quantity(result.value.value_or(0), result.unit), result.benchmark,
                     describe_case(result.params), others, format_quantity(comparison.sibling_median, result.unit));
}

Finding slow_sibling_finding(const Card& card, const SiblingComparison& comparison) {
  const Result& result = *comparison.result;
  const double value = result.value.value_or(0);
  Finding finding{.severity = Severity::warning,
                  .device = card.gpu.id,
                  .message = describe_gap(card, comparison),
                  .remedy = hands_on_remedy(card.report->machine,
                                            "Swap it with another card. If the fault moves with the card, return the "
                                            "card; if not, check the slot and its airflow."),
                  .cause = "A warmer place in the case, another clock setting, or a weak card.",
                  .measured = value,
                  .expected = comparison.sibling_median,
                  .unit = result.unit};
  switch (kind_of(result)) {
    case MetricKind::host_copy:
      finding.code = "pcie_slow";
      finding.cause = "A narrower slot, a riser, or a chipset on the way to the CPU.";
      finding.cost = cost_of_slow_link(card, value, comparison.sibling_median);
      if (is_rented(card.report->machine)) {
        finding.severity = Severity::note;
        finding.cause = kHostSetsThePath;
      }
      break;
    case MetricKind::memory_bandwidth:
      finding.code = "memory_slow";
      finding.cost = cost_of_slow_memory(comparison.share());
      break;
    default:
      finding.code = "gemm_slow";
      finding.cost = cost_of_slow_gemm(card, comparison.share());
  }
  if (card.was_busy()) finding.cause = kBusyCause;
  return finding;
}

}  // namespace

void check_siblings(const Report& report, Findings& findings) {
  const std::vector<Card> cards = cards_of(report);
  std::map<std::pair<const Card*, std::string>, std::vector<SiblingComparison>> by_card_and_benchmark;
  for (const auto& [key, group] : group_comparable_results(cards)) {
    if (group.size() < 2) continue;
    for (const auto& [card, result] : group) {
      const std::vector<double> others = sibling_values(group, card);
      by_card_and_benchmark[{card, result->benchmark}].push_back({result, median(others), others.size()});
    }
  }
  for (auto& [key, cases] : by_card_and_benchmark) {
    // The median case decides, because a real fault slows most cases and noise only a few.
    std::ranges::stable_sort(cases, {}, &SiblingComparison::share);
    const SiblingComparison& typical = cases[cases.size() / 2];
    if (typical.share() < minimum_share(typical)) findings.push_back(slow_sibling_finding(*key.first, typical));
  }
}

}  // namespace reports
