#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bench/leases/claims.h"
#include "bench/leases/policy.h"
#include "bench/leases/survey.h"

// Who gets which card. Nothing here touches the machine.
namespace bench::leases {

using Cards = std::vector<const CardState*>;
using LinkCost = std::function<int(const CardState&, const CardState&)>;

struct Situation {
  const std::vector<CardState>& cards;
  const Policy& policy;
  LinkCost link_cost;
  std::vector<Lease> leases;
  /// The tickets that come before the one who asks.
  std::vector<Ticket> ahead;
};

/// From the environment.
std::vector<std::string> inherited_tokens();

/// A lease on a card covers its slices, and the other way round.
bool covers(const Lease& lease, const CardState& card, const std::vector<CardState>& cards);

/// "ada (python, pid 4242)".
std::string describe(const Holder& holder);

/// By UUID, why each of the demand's cards cannot be had now. A card that can is left out.
std::map<std::string, std::string> obstacles(const Situation& situation, const Demand& demand);

/// Why the policy's cap keeps the user from taking these cards too; empty if it does not.
std::string why_capped(const Situation& situation, uid_t user, const Cards& more);

/// Idle and of one model if possible, then the best connected, then with the most free memory and the least load.
/// Empty if there are too few.
Cards best_set(const Cards& free, int count, const LinkCost& link_cost);

struct Choice {
  /// Empty if the demand cannot be met now.
  Cards cards;
  std::map<std::string, std::string> obstacles;
  std::string capped;
  bool was_made = false;
};

Choice choose(const Situation& situation, uid_t user, const Demand& demand);

}  // namespace bench::leases
