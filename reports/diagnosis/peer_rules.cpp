#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/diagnosis/pairs.h"
#include "reports/diagnosis/peer_checks.h"
#include "reports/diagnosis/rules.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

using Copies = std::vector<const Result*>;

/// Why a copy counts as slow.
struct SlowCopy {
  Severity severity = Severity::warning;
  double expected = 0;
  /// Ends the message: "where 25.3 GB/s is normal over PCIe".
  std::string comparison;
  std::string cause;
  std::string remedy;
};

/// The first reason that is found for a copy is kept.
using SlowCopies = std::map<const Result*, SlowCopy>;

std::string format_rate(double rate) { return format_quantity(rate, "B/s"); }

std::string acs_remedy() { return fmt::format("Turn off ACS and the IOMMU in the firmware. {}", kPeerWorkaround); }

void find_direct_slower_than_staged(const Copies& copies, SlowCopies& slow) {
  std::map<std::pair<std::string, std::string>, double> staged_rates;
  for (const Result* copy : copies) {
    if (!is_direct_copy(*copy)) staged_rates[{copy->device, text_of(copy->params, "peer")}] = one_way_rate(*copy);
  }
  for (const Result* copy : copies) {
    const double staged = staged_rates[{copy->device, text_of(copy->params, "peer")}];
    if (one_way_rate(*copy) >= staged * threshold("p2p_direct_of_staged_share")) continue;
    slow.try_emplace(copy,
                     SlowCopy{.expected = staged,
                              .comparison = fmt::format("while copies through the host reach {}", format_rate(staged)),
                              .cause = "ACS or the IOMMU sends the direct traffic on a detour through the CPU.",
                              .remedy = acs_remedy()});
  }
}

/// Pairs with the same key should be equally fast.
std::string kind_of_pair(const std::vector<Card>& cards, const Result& copy) {
  std::set<std::string> ends;
  for (const Card* card : pair_of(cards, copy)) {
    const PcieLink& link = card->gpu.pcie;
    ends.insert(fmt::format("{} {} {}", card->model(), link.gen.value_or(0), link.width.value_or(0)));
  }
  return fmt::format("{} {} {} {}", join({ends.begin(), ends.end()}), is_direct_copy(copy),
                     text_of(copy.details, "path"), goes_both_ways(copy));
}

/// The lower tercile, because a board may join a minority of its pairs better than the rest.
double typical_rate(Copies copies) {
  std::ranges::stable_sort(copies, {}, &Result::value);
  return copies[copies.size() / 3]->value.value_or(0);
}

void find_slower_than_other_pairs(const std::vector<Card>& cards, const Copies& copies, SlowCopies& slow) {
  std::map<std::string, Copies> by_kind;
  for (const Result* copy : copies) by_kind[kind_of_pair(cards, *copy)].push_back(copy);
  for (const auto& [kind, group] : by_kind) {
    const double typical = typical_rate(group);
    for (const Result* copy : group) {
      const bool over_nvlink = text_of(copy->details, "path") == "NVLink";
      if (copy->value >= typical * threshold(over_nvlink ? "p2p_pair_share_nvlink" : "p2p_pair_share")) continue;
      SlowCopy reason{
          .expected = typical,
          .comparison = fmt::format("while other pairs on the same kind of path reach {}", format_rate(typical)),
          .cause = "ACS on a bridge between them, or a narrow link on their path.",
          .remedy = "Compare their bridges in `sudo lspci -vvv`, and turn off ACS in the firmware."};
      if (over_nvlink) {
        reason.cause = kNvlinkCause;
        reason.remedy = kNvlinkRemedy;
      }
      slow.try_emplace(copy, reason);
    }
  }
}

void find_slow_for_link(const std::vector<Card>& cards, const Copies& copies, SlowCopies& slow) {
  for (const Result* copy : copies) {
    const auto check = peer_copy_check(cards, *copy);
    if (!check || check->value() >= check->doubtful_below) continue;
    const Finding finding = slow_transfer_finding(cards.front().report->machine, *check);
    slow.try_emplace(copy, SlowCopy{.severity = finding.severity,
                                    .expected = check->expected,
                                    .comparison = describe_normal_rate(*check),
                                    .cause = finding.cause,
                                    .remedy = finding.remedy});
  }
}

Finding slow_copy_finding(const std::string& between, const Result& copy, const SlowCopy& reason) {
  const double rate = copy.value.value_or(0);
  const char* kind = "Copies";
  if (text_of(copy.params, "method") == "direct") kind = "Direct copies";
  if (!is_direct_copy(copy)) kind = "Copies through the host";
  return {.code = "p2p_slow",
          .severity = reason.severity,
          .message = fmt::format("{} between {} reach {}, {}.", kind, between, format_rate(rate), reason.comparison),
          .remedy = reason.remedy,
          .cause = reason.cause,
          .cost = cost_of_slow_peers(rate / reason.expected),
          .measured = rate,
          .expected = reason.expected,
          .unit = "B/s"};
}

size_t count_pairs(const Copies& copies) {
  std::set<std::set<std::string>> pairs;
  for (const Result* copy : copies) pairs.insert({copy->device, text_of(copy->params, "peer")});
  return pairs.size();
}

void report_slow_copies(const Copies& copies, const SlowCopies& slow, Severity severity, Findings& findings) {
  Copies found = copies;
  std::erase_if(found, [&](const Result* copy) { return !slow.contains(copy) || slow.at(copy).severity != severity; });
  if (found.empty()) return;
  const auto share_of_normal = [&slow](const Result* copy) { return copy->value.value_or(0) / slow.at(copy).expected; };
  std::ranges::stable_sort(found, {}, share_of_normal);
  if (const size_t pairs = count_pairs(found); pairs > 1 && pairs == count_pairs(copies)) {
    const std::string between = fmt::format("all {} pairs of cards are slow. The slowest, {} and {},", pairs,
                                            found.front()->device, text_of(found.front()->params, "peer"));
    findings.push_back(slow_copy_finding(between, *found.front(), slow.at(found.front())));
    return;
  }
  for (const PairsOfCard& pairs : group_by_card(found)) {
    const Result* slowest = std::ranges::min(pairs.results, {}, share_of_normal);
    Finding finding = slow_copy_finding(pairs.device + " and " + join(pairs.peers), *slowest, slow.at(slowest));
    finding.device = pairs.device;
    findings.push_back(finding);
  }
}

/// A board with switches uses every link. Any other may leave some unused, so there the siblings set the number.
void check_nvlinks(const std::vector<Card>& cards, Findings& findings) {
  std::map<std::string, int> most_active;
  for (const Card& card : cards) {
    int& most = most_active[card.model()];
    const NvLinks nvlink = card.gpu.nvlink.value_or(NvLinks{});
    most = std::max(most, nvlink.active);
    // Export models of a chip have fewer links than it, and are not in the catalog.
    if (nvlink.switched == true && card.is_module()) most = std::max(most, nvlink.links);
  }
  for (const Card& card : cards) {
    const int expected = most_active[card.model()];
    if (!card.gpu.nvlink || card.gpu.mig == true || card.gpu.nvlink->active >= expected) continue;
    const int active = card.gpu.nvlink->active;
    // PCIe cards are bridged in pairs, so one may have no bridge.
    if (active == 0 && !card.is_module()) continue;
    findings.push_back(
        {.code = "nvlink_down",
         .severity = Severity::warning,
         .device = card.gpu.id,
         .message = fmt::format("{} has {} up, where {} should be.", card.gpu.id, counted(active, "NVLink"), expected),
         .remedy = kNvlinkRemedy,
         .cause = kNvlinkCause,
         .cost = cost_of_slow_peers(static_cast<double>(active) / expected),
         .measured = active,
         .expected = expected,
         .unit = "links"});
  }
}

}  // namespace

std::string cost_of_slow_peers(double share) {
  if (share <= 0) return "Multi-GPU jobs fall back to PCIe. Single-GPU work is not affected.";
  return fmt::format("Multi-GPU training and tensor-parallel inference take up to {} times as long to communicate.",
                     format_short(1 / share, 1));
}

std::string describe_normal_rate(const PeerCheck& check) {
  if (check.link.is_least) return fmt::format("where any NVLink gives {} or more", format_rate(check.expected));
  const char* route = "over their PCIe links";
  if (!check.link.certain) route = "in slots that give them all their lanes";
  if (check.link.route == PeerRoute::nvlink) route = "over NVLink";
  return fmt::format("where {} is normal {}", format_rate(check.expected), route);
}

Finding slow_transfer_finding(const Machine& machine, const PeerCheck& check) {
  Finding finding{.severity = check.is_low() ? Severity::warning : Severity::note,
                  .remedy = acs_remedy(),
                  .cause = "ACS or the IOMMU, a narrow link on their path, or a slow link between the CPUs.",
                  .cost = cost_of_slow_peers(check.share_of_normal()),
                  .measured = check.value(),
                  .expected = check.expected,
                  .unit = "B/s"};
  if (check.link.route == PeerRoute::nvlink) {
    finding.cause = kNvlinkCause;
    finding.remedy = kNvlinkRemedy;
  } else if (is_rented(machine)) {
    finding.cause = kHostSetsThePath;
    finding.remedy = kProviderRemedy;
  } else if (!check.link.certain) {
    finding.cause = "An older or narrower slot, or else ACS or the IOMMU. The links were not recorded.";
    finding.remedy = "Run `gpubench all` on the machine, which reads the links.";
  } else if (check.link.route == PeerRoute::host) {
    finding.cause = "The data goes through host RAM, which is slow, busy or on another socket. Or ACS redirects it.";
    finding.remedy =
        "Run `gpubench all` on the idle machine. Fill every memory channel, and turn off ACS in the firmware.";
  }
  return finding;
}

void check_peer_copies(const std::vector<Card>& cards, Findings& findings) {
  const Copies copies = peer_copies(cards);
  const Copies in_use = copies_in_use(copies);
  SlowCopies slow;
  find_direct_slower_than_staged(copies, slow);
  find_slower_than_other_pairs(cards, in_use, slow);
  find_slow_for_link(cards, in_use, slow);
  report_slow_copies(in_use, slow, Severity::warning, findings);
  report_slow_copies(in_use, slow, Severity::note, findings);
  check_nvlinks(cards, findings);
}

}  // namespace reports
