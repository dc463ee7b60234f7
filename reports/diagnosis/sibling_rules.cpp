#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/diagnosis/rules.h"
#include "reports/model/figures.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

/// A card's figure beside the median of its siblings'.
struct Standing {
  const Result* result;
  double others;
  size_t siblings;

  double share() const { return result->value.value_or(0) / others; }
};

/// What must be equal besides the case for two cards to be held against each other. Nothing if the result is not
/// compared.
std::optional<std::string> likeness(const Card& card, const Result& result) {
  if (!is_usable(result) || !card.gpu.name || card.gpu.mig == true || was_held_back(result)) return std::nullopt;
  if (kind_of(result) == MetricKind::host_copy) {
    const PcieLink& link = card.gpu.pcie;
    return fmt::format("{} {} {}", card.model(), link.gen.value_or(0), link.width.value_or(0));
  }
  const MetricKind kind = kind_of(result);
  const bool is_rate_of_card =
      kind == MetricKind::gemm || kind == MetricKind::memory_bandwidth || kind == MetricKind::soak;
  if (!is_rate_of_card || !is_representative(card, result)) return std::nullopt;
  return fmt::format("{} {:.0f} {}", card.model(), card.gpu.power_limit_w.value_or(0), describe_case(result.params));
}

Finding finding_of(const Card& card, const Standing& standing) {
  const Result& result = *standing.result;
  const bool link = kind_of(result) == MetricKind::host_copy;
  const bool memory = kind_of(result) == MetricKind::memory_bandwidth;
  const double value = result.value.value_or(0);
  return {link     ? "pcie_slow"
          : memory ? "memory_slow"
                   : "gemm_slow",
          Severity::warning,
          card.gpu.id,
          fmt::format("{} reaches {} in {} {}, where the other {} {}.", card.gpu.id,
                      format_quantity(value, result.unit), result.benchmark, describe_case(result.params),
                      standing.siblings == 1 ? card.model() + " reaches" : "cards of its model reach",
                      format_quantity(standing.others, result.unit)),
          "Swap it with another card. If the fault moves with the card, return the card; if not, look at the slot and "
          "its air.",
          card.was_busy() ? "Another job was using the card."
          : link          ? "A narrower slot, a riser, or a chipset on the way to the CPU."
                          : "A warmer place in the case, another clock setting, or a weak card.",
          link     ? cost_of_slow_link(card, value, standing.others)
          : memory ? cost_of_slow_memory(standing.share())
                   : cost_of_slow_gemm(card, standing.share()),
          value,
          standing.others,
          result.unit};
}

/// By benchmark and likeness, each card's result.
using Groups = std::map<std::pair<std::string, std::string>, std::map<const Card*, const Result*>>;

Groups like_results(const std::vector<Card>& cards) {
  Groups groups;
  for (const Card& card : cards) {
    const Result* copy = slower_direction_copy(card);
    for (const Result* result : card.results) {
      if (kind_of(*result) == MetricKind::host_copy && result != copy) continue;
      if (const auto key = likeness(card, *result)) groups[{result->benchmark, *key}][&card] = result;
    }
  }
  return groups;
}

}  // namespace

void judge_siblings(const Report& report, Findings& findings) {
  const std::vector<Card> cards = cards_of(report);
  std::map<std::pair<const Card*, std::string>, std::vector<Standing>> standings;
  for (const auto& [key, members] : like_results(cards)) {
    for (const auto& [card, result] : members) {
      std::vector<double> others;
      for (const auto& other : members) {
        if (other.first != card) others.push_back(other.second->value.value_or(0));
      }
      if (!others.empty()) standings[{card, key.first}].push_back({result, median(others), others.size()});
    }
  }
  for (auto& [key, cases] : standings) {
    // A fault shows in most cases, and noise in one.
    std::ranges::sort(cases, {}, &Standing::share);
    const Standing& typical = cases[cases.size() / 2];
    const double least = kind_of(*typical.result) == MetricKind::host_copy
                             ? threshold("pcie_sibling_share")
                             : 1 - threshold(typical.siblings > 1 ? "outlier_share" : "pair_slow_share");
    if (typical.share() < least) findings.push_back(finding_of(*key.first, typical));
  }
}

}  // namespace reports
