#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bench/leases/card_state.h"
#include "bench/leases/lease.h"
#include "bench/leases/policy.h"

// Decides which job gets which card. Nothing here touches the GPUs or the lease folder.
namespace bench::leases {

using Cards = std::vector<const CardState*>;
using LinkCost = std::function<int(const CardState&, const CardState&)>;
/// A reason in words for each card, by UUID.
using Reasons = std::map<std::string, std::string>;

inline int same_cost_for_all(const CardState& /*from*/, const CardState& /*to*/) { return 0; }

/// All that a decision depends on.
struct LeaseState {
  const std::vector<CardState>& cards;
  const Policy& policy;
  std::vector<Lease> leases;
  /// The tickets ahead of the job that asks.
  std::vector<Ticket> ahead;
  LinkCost link_cost = same_cost_for_all;
};

/// The tokens in kTokensVariable.
std::vector<std::string> inherited_tokens();

/// A lease on a card covers its slices, and the other way round.
bool covers(const Lease& lease, const CardState& card, const std::vector<CardState>& cards);

/// "ada (python, pid 4242)".
std::string describe(const Holder& holder);

/// The cards that the request cannot have now, and why.
Reasons unavailable_cards(const LeaseState& state, const GpuRequest& request);

/// Why the policy's cap keeps the user from taking these cards too; empty if it does not.
std::string why_capped(const LeaseState& state, uid_t user, const Cards& more);

struct Selection {
  /// Empty if the request cannot be met now.
  Cards cards;
  Reasons unavailable;
  /// From `why_capped`.
  std::string cap_reason;
};

/// Prefers idle cards of one model, then the best connected ones, then those with the most free VRAM and least load.
Selection select_cards(const LeaseState& state, uid_t user, const GpuRequest& request);

}  // namespace bench::leases
