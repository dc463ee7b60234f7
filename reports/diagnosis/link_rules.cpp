#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <tuple>

#include "reports/diagnosis/rate_checks.h"
#include "reports/diagnosis/rules.h"
#include "reports/gpu/expected_rates.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr const char* kReseat =
    "Reseat it or replace the riser, and see in the board's manual whether the slot shares lanes.";
// 32 images of 225 x 225 in fp32.
constexpr double kBatchBytes = 19'440'000;

/// Puts the card's copies, or else what its link allows, beside those of the link that it should have.
Finding with_rates(Finding finding, const Card& card, const std::optional<double>& usual) {
  const Result* copy = slower_direction_copy(card);
  const auto rate = copy != nullptr ? copy->value : expected_copy_rate(card.gpu.pcie.gen, card.gpu.pcie.width);
  if (copy != nullptr && rate && usual) {
    finding.message +=
        fmt::format(": {} where {} is normal", format_quantity(*rate, "B/s"), format_quantity(*usual, "B/s"));
    finding.measured = rate;
    finding.expected = usual;
    finding.unit = "B/s";
  }
  finding.message += '.';
  if (rate && usual) finding.cost = cost_of_slow_link(card, *rate, *usual);
  return finding;
}

void judge_width(const Card& card, Findings& findings) {
  const std::string& id = card.gpu.id;
  const PcieLink& link = card.gpu.pcie;
  // Some eight-lane chips claim sixteen.
  const int widest = std::min(link.max_width.value_or(0), card.spec != nullptr ? card.spec->pcie_width : INT_MAX);
  if (!link.width || *link.width >= widest) return;
  Finding finding{"pcie_narrow", Severity::note, id};
  int lanes = widest;
  if (!link.slot_width) {
    finding.message = fmt::format("{} runs at x{} and could run at x{}", id, *link.width, widest);
    finding.cause = "A slot that is wired so, or a bad contact. The slot's wiring is not visible.";
    finding.remedy = std::string("If the slot is wired wider: ") + kReseat;
  } else if (*link.width < *link.slot_width) {
    lanes = std::min(widest, *link.slot_width);
    finding.severity = Severity::warning;
    finding.message = fmt::format("{} runs at x{} in an x{} slot", id, *link.width, *link.slot_width);
    finding.cause = "A bad contact or riser, or a drive or card that takes the slot's other lanes.";
    finding.remedy = kReseat;
  } else {
    finding.message = fmt::format("{} is an x{} card in a slot wired x{}", id, widest, *link.slot_width);
    finding.remedy = "This is by design. Move it to a wider slot only if copies limit your work.";
  }
  findings.push_back(with_rates(finding, card, expected_copy_rate(link.gen, lanes)));
}

/// The bridge on the way to the CPU that carries least, if that is less than the card's own link.
const PcieHop* narrowest_bridge(const PcieLink& link) {
  const PcieHop* narrowest = nullptr;
  auto least = pcie_limit(link.gen.value_or(0), link.width.value_or(0));
  for (const PcieHop& hop : link.path) {
    const auto limit = pcie_limit(hop.gen.value_or(0), hop.width.value_or(0));
    if (limit > 0.0 && limit < least) std::tie(least, narrowest) = std::pair(limit, &hop);
  }
  return narrowest;
}

void judge_speed(const Card& card, Findings& findings) {
  const std::string& id = card.gpu.id;
  const PcieLink& link = card.gpu.pcie;
  const Result* copy = slower_direction_copy(card);
  const auto check = link_check(card);
  const bool outran_link = copy != nullptr && link.width && !check;
  if (link.gen && link.gen < link.max_gen && !outran_link) {
    findings.push_back(
        with_rates({"pcie_slow", Severity::warning, id,
                    fmt::format("{} runs at Gen{} under load, in a slot that allows it Gen{}", id, *link.gen,
                                link.max_gen.value_or(0)),
                    "Reseat it or replace the riser, and check the slot's speed in the firmware settings.",
                    "A riser made for a slower generation, or a speed that is fixed in the firmware."},
                   card, expected_copy_rate(link.max_gen, link.width)));
  }
  if (check && check->is_low()) {
    const PcieHop* bridge = narrowest_bridge(link);
    findings.push_back(with_rates(
        {"pcie_slow", Severity::warning, id,
         fmt::format("{} copies slowly for its Gen{} x{} link", id, link.gen.value_or(0), link.width.value_or(0)),
         "Move it to a slot that is wired to the CPU, and run it again with the machine idle.",
         bridge != nullptr
             ? fmt::format("On the way to the CPU, the bridge {} runs at Gen{} x{}, as a chipset does.",
                           bridge->address, bridge->gen.value_or(0), bridge->width.value_or(0))
             : "A narrower bridge on the way to the CPU, such as a chipset, or slow or distant host RAM."},
        card, check->usual));
  }
  if (link.width || copy == nullptr || card.spec == nullptr) return;
  const auto limit = pcie_limit(card.spec->pcie_gen, card.spec->pcie_width);
  if (copy->value >= limit.value_or(0) * threshold("pcie_slow_share")) return;
  findings.push_back(
      with_rates({"pcie_slow", Severity::note, id,
                  fmt::format("{} copies slowly for a Gen{} x{} card", id, card.spec->pcie_gen, card.spec->pcie_width),
                  "Run `gpubench pcie` on the machine, which reads the link.",
                  "An older or narrower slot. The link was not recorded."},
                 card, expected_copy_rate(card.spec->pcie_gen, card.spec->pcie_width)));
}

/// Names the lowest bridge that the card has in common with others.
std::string what_is_shared(const Card& card) {
  const auto& path = card.gpu.pcie.path;
  // Real paths are a few bridges long.
  for (size_t depth = std::min<size_t>(path.size(), 16); depth-- > 0;) {
    std::vector<std::string> others;
    for (const Gpu& other : card.report->machine.gpus) {
      if (other.id != card.gpu.id && depth < other.pcie.path.size() &&
          other.pcie.path[depth].address == path[depth].address)
        others.push_back(other.id);
    }
    if (!others.empty()) return fmt::format("It shares the bridge {} with {}.", path[depth].address, join(others));
  }
  return "The host's RAM, or a link that the cards share, cannot feed them all.";
}

void judge_sharing(const Card& card, Findings& findings) {
  const Result* alone = slower_direction_copy(card);
  const Result* together = all_cards_copy(card);
  if (alone == nullptr || together == nullptr) return;
  const double own = alone->value.value_or(0);
  const double shared = together->value.value_or(0);
  if (shared >= own * threshold("pcie_shared_share")) return;
  findings.push_back(
      {"pcie_shared", Severity::note, card.gpu.id,
       fmt::format("{} copies {} while all cards copy, and {} alone.", card.gpu.id, format_quantity(shared, "B/s"),
                   format_quantity(own, "B/s")),
       "This is how the board is built. Slots with lanes of their own, and RAM in every channel, avoid it.",
       what_is_shared(card), cost_of_slow_link(card, shared, own), shared, own, "B/s"});
}

}  // namespace

std::string cost_of_slow_link(const Card& card, double rate, double usual) {
  return fmt::format(
      "A batch of 32 images takes {} to copy in place of {}, which costs nothing if loading overlaps compute. {} up to "
      "{} times as long.",
      format_quantity(kBatchBytes / rate, "s"), format_quantity(kBatchBytes / usual, "s"),
      card.report->machine.gpus.size() > 1 ? "Exchanging gradients and offloading take" : "Offloading takes",
      format_short(usual / rate, 1));
}

void judge_link(const Card& card, Findings& findings) {
  if (card.is_integrated()) return;
  judge_width(card, findings);
  judge_speed(card, findings);
  judge_sharing(card, findings);
}

}  // namespace reports
