#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/diagnosis/rules.h"
#include "reports/model/metrics.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

/// The upper median, so that of two the faster is the measure.
double typical_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void judge_ranks(const Report& report, const Cluster& cluster, Findings& findings) {
  std::vector<double> speeds;
  for (const Result& result : report.results) {
    if (kind_of(result) == MetricKind::rank_speed && is_usable(result)) speeds.push_back(speed_of(result));
  }
  if (speeds.size() < 2) return;
  const double typical = typical_of(speeds);
  const bool on_host = cluster.transport == "host";
  const bool alike = std::ranges::all_of(
      cluster.ranks, [&](const ClusterRank& rank) { return rank.gpu == cluster.ranks.front().gpu; });
  for (const Result& result : report.results) {
    if (kind_of(result) != MetricKind::rank_speed || !is_usable(result)) continue;
    const double share = speed_of(result) / typical;
    if (share >= 1 - threshold(on_host ? "outlier_share_host" : "pair_slow_share")) continue;
    findings.push_back(
        {"straggler", alike ? Severity::warning : Severity::note, result.device,
         fmt::format("{} computes at {}, where the other ranks reach {}.", result.device,
                     format_quantity(speed_of(result), "FLOP/s"), format_quantity(typical, "FLOP/s")),
         "Run `gpubench all` on its node. Until it is mended, split the work in proportion to speed.",
         !alike    ? "The ranks have different cards."
         : on_host ? "It shares its core with another process, or its CPU is slower."
                   : "Its card throttles, has a lower power limit, or is shared.",
         fmt::format("With an even split, every step takes {} times as long.", format_short(1 / share, 2)),
         speed_of(result), typical, "FLOP/s"});
  }
}

/// A node is slow if most of its links are, and otherwise a link is laid to its lower rank.
void judge_links(const Report& report, Findings& findings) {
  std::vector<const Result*> links;
  std::vector<double> rates;
  for (const Result& result : report.results) {
    if (kind_of(result) != MetricKind::network_bandwidth || !is_usable(result)) continue;
    links.push_back(&result);
    rates.push_back(speed_of(result));
  }
  if (links.size() < 3) return;
  // One bad node of three slows two links of three, so the measure lies high.
  std::ranges::sort(rates);
  const double usual = rates[rates.size() * 3 / 4];
  std::erase_if(links,
                [usual](const Result* link) { return speed_of(*link) >= usual * threshold("network_slow_share"); });
  std::map<std::string, int> counts;
  for (const Result* link : links) {
    ++counts[link->device];
    ++counts[text_of(link->params, "peer")];
  }
  for (const Result* link : links) {
    std::string device = link->device;
    std::string peer = text_of(link->params, "peer");
    if (counts[peer] > counts[device]) std::swap(device, peer);
    findings.push_back(
        {"network_slow", Severity::warning, device,
         fmt::format("{} reaches {} at {}, where other nodes reach {}.{}", device, peer,
                     format_quantity(speed_of(*link), "B/s"), format_quantity(usual, "B/s"),
                     counts[device] > 1 ? fmt::format(" {} of its links are that slow.", counts[device]) : ""),
         "Check its cable and its port's speed with `ethtool` or `ibstat`, and its adapter's slot.",
         "A port that came up at a lower speed, or a shared link between switches.",
         "A ring runs at the pace of its slowest link.", speed_of(*link), usual, "B/s"});
  }
}

}  // namespace

void judge_cluster(const Report& report, Findings& findings) {
  if (!report.cluster) return;
  judge_ranks(report, *report.cluster, findings);
  // Within one machine, ranks differ by design in their way to each other.
  if (report.cluster->nodes > 1) judge_links(report, findings);
}

}  // namespace reports
