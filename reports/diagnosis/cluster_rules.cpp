#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/diagnosis/diagnosis.h"
#include "reports/diagnosis/rules.h"
#include "reports/model/metrics.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

using Results = std::vector<const Result*>;

std::vector<double> sorted_speeds(const Results& results) {
  std::vector<double> speeds;
  speeds.reserve(results.size());
  for (const Result* result : results) speeds.push_back(speed_of(*result));
  std::ranges::sort(speeds);
  return speeds;
}

bool runs_on_cpus(const Cluster& cluster) { return cluster.transport == "host"; }

Finding straggler_finding(const Cluster& cluster, const Result& rank, double typical_speed) {
  const double speed = speed_of(rank);
  const double share = speed / typical_speed;
  Finding finding{
      .code = "straggler",
      .severity = Severity::warning,
      .device = rank.device,
      .message = fmt::format("{} computes at {}, while the other ranks reach {}.", rank.device,
                             format_quantity(speed, "FLOP/s"), format_quantity(typical_speed, "FLOP/s")),
      .remedy = "Run `gpubench all` on its node. Until it is fixed, split the work in proportion to speed.",
      .cause = "Its card throttles, has a lower power limit, or is shared.",
      .cost = fmt::format("With an even split, every step takes {} times as long.", format_short(1 / share, 2)),
      .measured = speed,
      .expected = typical_speed,
      .unit = "FLOP/s"};
  const bool mixed_gpus = std::ranges::any_of(
      cluster.ranks, [&](const ClusterRank& other) { return other.gpu != cluster.ranks.front().gpu; });
  if (mixed_gpus) {
    finding.severity = Severity::note;
    finding.cause = "The ranks have different cards.";
  } else if (runs_on_cpus(cluster)) {
    finding.cause = "It shares its core with another process, or its CPU is slower.";
  }
  return finding;
}

void check_ranks(const Report& report, const Cluster& cluster, Findings& findings) {
  const Results ranks = usable_results(report, MetricKind::rank_speed);
  if (ranks.size() < 2) return;
  // The upper median, so that of two ranks the faster is the baseline.
  const double typical_speed = sorted_speeds(ranks)[ranks.size() / 2];
  const char* tolerance = runs_on_cpus(cluster) ? "outlier_share_host" : "pair_slow_share";
  for (const Result* rank : ranks) {
    if (speed_of(*rank) / typical_speed >= 1 - threshold(tolerance)) continue;
    findings.push_back(straggler_finding(cluster, *rank, typical_speed));
  }
}

/// A slow link is reported on the end that has more slow links, or on the lower rank in a tie.
void check_network_links(const Report& report, Findings& findings) {
  Results links = usable_results(report, MetricKind::network_bandwidth);
  if (links.size() < 3) return;
  // The upper quartile, because one bad node of three slows two of the three links.
  const double typical_rate = sorted_speeds(links)[links.size() * 3 / 4];
  const double minimum = typical_rate * threshold("network_slow_share");
  std::erase_if(links, [minimum](const Result* link) { return speed_of(*link) >= minimum; });
  std::map<std::string, int> slow_links;
  for (const Result* link : links) {
    ++slow_links[link->device];
    ++slow_links[text_of(link->params, "peer")];
  }
  for (const Result* link : links) {
    std::string device = link->device;
    std::string peer = text_of(link->params, "peer");
    if (slow_links[peer] > slow_links[device]) std::swap(device, peer);
    std::string message = fmt::format("{} reaches {} at {}, while other nodes reach {}.", device, peer,
                                      format_quantity(speed_of(*link), "B/s"), format_quantity(typical_rate, "B/s"));
    if (slow_links[device] > 1) message += fmt::format(" {} of its links are that slow.", slow_links[device]);
    findings.push_back(
        {.code = "network_slow",
         .severity = Severity::warning,
         .device = device,
         .message = message,
         .remedy = "Check its cable and its port's speed with `ethtool` or `ibstat`, and its adapter's slot.",
         .cause = "A port that came up at a lower speed, or a shared link between switches.",
         .cost = "A ring all-reduce runs at the speed of its slowest link.",
         .measured = speed_of(*link),
         .expected = typical_rate,
         .unit = "B/s"});
  }
}

}  // namespace

void check_cluster(const Report& report, Findings& findings) {
  if (!report.cluster) return;
  check_ranks(report, *report.cluster, findings);
  // Within one machine, the paths between ranks differ by design.
  if (report.cluster->nodes > 1) check_network_links(report, findings);
}

}  // namespace reports
