#include "bench/leases/status.h"

#include <algorithm>
#include <ctime>

#include "bench/leases/lease_folder.h"
#include "reports/support/text.h"

namespace bench::leases {
namespace {

using reports::Severity;

void add_policy(Status& status) {
  const auto warn = [&status](const std::string& message) {
    status.findings.push_back({"bad_policy", Severity::warning, std::nullopt, message, ""});
  };
  try {
    const Policy policy = read_policy();
    for (const std::string& key : policy.unknown_keys)
      warn(policy_path() + " has the unknown key " + reports::in_quotes(key) + ", which is ignored.");
    for (const Reservation& reservation : policy.reserved) {
      for (const reports::Scalar& word : reservation.cards) {
        const Reservation one{{word}};
        bool found = false;
        for (CardStatus& seen : status.cards) {
          if (!one.covers(seen.card.gpu.id, seen.card.uuid()) && !one.covers("", seen.card.parent_uuid)) continue;
          seen.reserved = reservation.describe();
          found = true;
        }
        if (!found)
          warn(policy_path() + " reserves " + reports::in_quotes(reports::to_text(word)) + ", which is no card here.");
      }
    }
  } catch (const reports::InputError& error) {
    warn(error.what());
  }
}

void add_claims(const std::vector<CardState>& cards, Status& status) {
  try {
    const LeaseFolder folder("gpubench status");
    for (const Lease& lease : folder.leases()) {
      for (CardStatus& seen : status.cards) {
        if (covers(lease, seen.card, cards)) seen.holders.push_back(lease.holder);
      }
    }
    status.queue = folder.queue();
  } catch (const Unavailable& error) {
    status.findings.push_back(
        {"no_lease", Severity::warning, std::nullopt, std::string("Leases are unknown: ") + error.what(), ""});
  }
}

}  // namespace

std::string CardStatus::state() const {
  if (card.is_lost()) return "lost";
  if (!holders.empty()) return "leased";
  if (!card.unusable.empty()) return "unusable";
  return why_busy(card.use).empty() ? "free" : "busy";
}

Status read_status(const Nvml& nvml) {
  Status status{std::time(nullptr), nvml.is_simulated()};
  std::vector<CardState> cards = list_cards(nvml);
  if (cards.empty()) {
    status.findings.push_back(why_no_cards(nvml));
    return status;
  }
  sample_use(nvml, cards, 0);
  const DriverDeadline deadline;
  for (const CardState& card : cards) {
    CardStatus& seen = status.cards.emplace_back(CardStatus{card});
    if (const auto fault = card.fault()) status.findings.push_back(*fault);
    if (card.error) continue;
    if (!card.is_slice()) {
      seen.reading = nvml.read(card.handle);
      seen.card.gpu.power_limit_w = nvml.power_limit_w(card.handle);
    }
    if (const auto processes = nvml.processes(card.handle)) {
      auto& known = seen.processes.emplace();
      for (const GpuProcess& process : *processes) known.push_back({process, facts_of_gpu_process(process.pid)});
    }
  }
  add_claims(cards, status);
  add_policy(status);
  return status;
}

}  // namespace bench::leases
