#include "bench/leases/status.h"

#include <algorithm>
#include <ctime>

#include "bench/leases/lease_folder.h"
#include "reports/support/text.h"

namespace bench::leases {
namespace {

void warn(Status& status, const char* code, const std::string& message) {
  status.findings.push_back({.code = code, .severity = reports::Severity::warning, .message = message});
}

/// Marks the cards that one entry of the reservation names, and their slices.
void mark_reserved(const Reservation& reservation, const reports::Scalar& name, Status& status) {
  bool found = false;
  for (CardStatus& entry : status.cards) {
    const CardState& card = entry.card;
    if (!entry_names_card(name, card.gpu.id, card.uuid()) && !entry_names_card(name, "", card.parent_uuid)) continue;
    entry.reserved = reservation.describe();
    found = true;
  }
  if (found) return;
  warn(status, "bad_policy",
       policy_path() + " reserves " + reports::in_quotes(reports::to_text(name)) + ", which is no card here.");
}

void add_policy(Status& status) {
  try {
    const Policy policy = read_policy();
    for (const std::string& key : policy.unknown_keys) warn(status, "bad_policy", unknown_key_warning(key));
    for (const Reservation& reservation : policy.reserved) {
      for (const reports::Scalar& name : reservation.cards) mark_reserved(reservation, name, status);
    }
  } catch (const reports::InputError& error) {
    warn(status, "bad_policy", error.what());
  }
}

void add_leases_and_queue(const std::vector<CardState>& cards, Status& status) {
  try {
    const LeaseFolder folder("gpubench status");
    for (const Lease& lease : folder.leases()) {
      for (CardStatus& entry : status.cards) {
        if (covers(lease, entry.card, cards)) entry.holders.push_back(lease.holder);
      }
    }
    status.queue = folder.queue();
  } catch (const Unavailable& error) {
    warn(status, "no_lease", std::string("Leases are unknown: ") + error.what());
  }
}

CardStatus read_card_status(const Nvml& nvml, const CardState& card) {
  CardStatus entry{card};
  if (card.error) return entry;
  if (!card.is_slice()) {
    entry.reading = nvml.read(card.handle);
    entry.card.gpu.power_limit_w = nvml.power_limit_w(card.handle);
  }
  const auto processes = nvml.processes(card.handle);
  if (!processes) return entry;
  entry.processes_known = true;
  for (const GpuProcess& process : *processes) entry.processes.push_back({process, owner_of_gpu_process(process.pid)});
  return entry;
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
    if (const auto fault = card.fault()) status.findings.push_back(*fault);
    status.cards.push_back(read_card_status(nvml, card));
  }
  add_leases_and_queue(cards, status);
  add_policy(status);
  return status;
}

}  // namespace bench::leases
