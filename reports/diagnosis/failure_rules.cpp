#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "reports/diagnosis/rules.h"
#include "reports/model/collectives.h"
#include "reports/model/metrics.h"
#include "reports/support/text.h"

namespace reports {
namespace {

bool is_collective_on_cards(const Result& result) {
  return bus_factor(result.benchmark, 2) && device_kind(result.device) == "gpu" &&
         text_of(result.params, "backend") != "mpi";
}

/// A copy through the host uses no peer access, so its faults have other causes. A collective may hang for many, and
/// is laid to peer access only if it ran without.
bool is_peer_fault(const Result& result) {
  if (is_collective_on_cards(result))
    return result.status == Status::timeout && text_of(result.details, "runs_without_p2p") == "true";
  const MetricKind kind = kind_of(result);
  const bool copy = (kind == MetricKind::peer_copy || kind == MetricKind::peer_latency) &&
                    result.params.contains("peer") && text_of(result.params, "method") != "staged";
  return copy && (result.status == Status::timeout || result.verified == false);
}

Finding peer_finding(const Result& result, const std::string& device, const std::vector<std::string>& peers) {
  const bool hung = result.status == Status::timeout;
  return {
      hung ? "p2p_hang" : "p2p_corrupt",
      Severity::error,
      device,
      fmt::format("{} {}{}",
                  peers.empty() ? "An exchange between the cards" : "Copies between " + device + " and " + join(peers),
                  hung ? "hung" : "gave wrong data", result.reason.empty() ? "." : ": " + result.reason + "."),
      "Turn off ACS and the IOMMU in the firmware, or return to the stock driver. Until then, set NCCL_P2P_DISABLE=1.",
      "ACS or the IOMMU redirects the cards' traffic, or a patched driver allows peer copies that the board cannot "
      "carry.",
      hung ? "Jobs on several cards hang." : "Training on several cards goes wrong in silence."};
}

/// Lays each failed pair to the card that has most of them, so that one bad card makes one finding.
void judge_pairs(const std::vector<const Result*>& failed, Findings& findings) {
  std::map<std::string, std::map<std::string, const Result*>> partners;
  for (const Result* result : failed) {
    const std::string peer = text_of(result->params, "peer");
    if (peer.empty()) {
      findings.push_back(peer_finding(*result, result->device, {}));
      continue;
    }
    partners[result->device].try_emplace(peer, result);
    partners[peer].try_emplace(result->device, result);
  }
  std::vector<std::string> order;
  order.reserve(partners.size());
  for (const auto& entry : partners) order.push_back(entry.first);
  std::ranges::stable_sort(order, std::greater(), [&](const std::string& device) { return partners[device].size(); });
  for (const std::string& device : order) {
    const auto own = std::exchange(partners[device], {});
    std::vector<std::string> peers;
    for (const auto& entry : own) {
      peers.push_back(entry.first);
      partners[entry.first].erase(device);
    }
    if (!own.empty()) findings.push_back(peer_finding(*own.begin()->second, device, peers));
  }
}

Finding failure_finding(const Result& result) {
  const std::string what =
      result.benchmark == result.device ? "The disk test" : result.benchmark + " on " + result.device;
  const bool gpu = device_kind(result.device) == "gpu";
  const std::string look = gpu ? "Look for Xid lines in `sudo dmesg`, check the card's power cables, and run it again."
                               : "Look for errors in `sudo dmesg`, and run it again.";
  if (result.verified != false && text_of(result.params, "method") == "cufile") {
    return {"cufile_failed", Severity::warning, result.device,
            fmt::format("cuFile did not work on {}: {}.", result.device, result.reason),
            "If the other load methods passed, the card is not at fault. Check the GPUDirect Storage set-up with "
            "gdscheck."};
  }
  if (result.verified == false) {
    return {"wrong_result", Severity::error, result.device,
            fmt::format("{} gave wrong data{}.", what, result.reason.empty() ? "" : ": " + result.reason),
            "Do not trust work done on it. Remove any overclock or undervolt and run it again; if it repeats, return "
            "the part."};
  }
  if (result.status == Status::timeout) {
    const std::string next =
        is_collective_on_cards(result)
            ? "Run `gpubench p2p`, and this again with NCCL_DEBUG=INFO, which shows where it waits."
            : look;
    return {"benchmark_timeout", Severity::error, result.device,
            fmt::format("{} was stopped: {}.", what, result.reason),
            "If the machine is only slow or busy, raise --timeout. " + next};
  }
  const bool crashed = result.status == Status::crashed;
  return {crashed ? "benchmark_crashed" : "benchmark_failed", Severity::error, result.device,
          fmt::format("{} {}: {}.", what, crashed ? "crashed" : "failed", result.reason),
          result.reason.find("signal 9 ") != std::string::npos
              ? "Something outside it killed it. Free some memory or raise the job's limit, and run it again."
              : look};
}

}  // namespace

void judge_failures(const Report& report, Findings& findings) {
  std::set<std::string> lost;
  for (const Finding& finding : report.findings) {
    if (puts_card_out_of_use(finding)) lost.insert(finding.device.value_or(""));
  }
  std::vector<const Result*> hung;
  std::vector<const Result*> corrupt;
  for (const Result& result : report.results) {
    if (!has_failed(result) || lost.contains(result.device)) continue;
    is_peer_fault(result) ? (result.status == Status::timeout ? hung : corrupt).push_back(&result)
                          : findings.push_back(failure_finding(result));
  }
  judge_pairs(hung, findings);
  judge_pairs(corrupt, findings);
}

}  // namespace reports
