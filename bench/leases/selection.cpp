#include "bench/leases/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <compare>
#include <set>

#include "reports/support/environment.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench::leases {
namespace {

bool is_candidate(const CardState& card, const GpuRequest& request) {
  return card.unusable.empty() && std::ranges::count(request.cards, card.uuid()) > 0;
}

std::string why_too_busy(const CardState& card, const GpuRequest& request) {
  if (std::string busy = why_busy(card.use); !busy.empty() && !request.allow_busy) return busy;
  const int64_t free = card.use.free_bytes.value_or(0);
  if (free >= request.min_free_bytes) return "";
  return fmt::format("it has {} free, and {} is asked for", reports::format_bytes(free),
                     reports::format_bytes(request.min_free_bytes));
}

/// The lease that blocks the card, or null. A job's own inherited leases do not block it.
const Lease* lease_on(const CardState& card, const LeaseState& state, const std::vector<std::string>& inherited) {
  const auto found = std::ranges::find_if(state.leases, [&](const Lease& lease) {
    return covers(lease, card, state.cards) && std::ranges::count(inherited, lease.holder.token) == 0;
  });
  return found == state.leases.end() ? nullptr : &*found;
}

std::set<std::string> cards_held(const LeaseState& state, uid_t user) {
  std::set<std::string> held;
  for (const Lease& lease : state.leases) {
    if (lease.holder.user == user) held.insert(lease.card);
  }
  return held;
}

/// How many cards the ticket will add to its user's total. A job inside another job's lease adds none.
size_t cards_to_add(const Ticket& ticket) {
  if (ticket.stopped || !ticket.request.inherited.empty()) return 0;
  return static_cast<size_t>(std::max(ticket.request.count, 0));
}

/// Free VRAM, scaled down by the card's load.
double spare_capacity(const CardState& card) {
  return static_cast<double>(card.use.free_bytes.value_or(1)) * (101 - card.use.utilization_percent.value_or(0));
}

/// How good a set of cards is. Lower is better, and each field only breaks ties of those before it.
struct Score {
  int busy_cards = 0;
  size_t models = 0;
  int worst_link_cost = 0;
  int total_link_cost = 0;
  double negated_spare_capacity = 0;

  auto operator<=>(const Score&) const = default;
};

class Scorer {
 public:
  explicit Scorer(const LinkCost& link_cost) : link_cost_(link_cost) {}

  /// The first one wins a tie.
  Cards best_of(const std::vector<Cards>& sets) {
    if (sets.empty()) return {};
    std::vector<Score> scores(sets.size());
    std::ranges::transform(sets, scores.begin(), [this](const Cards& set) { return score_of(set); });
    return sets[static_cast<size_t>(std::ranges::min_element(scores) - scores.begin())];
  }

 private:
  int cached_link_cost(const CardState* from, const CardState* to) {
    const auto [entry, added] = costs_.try_emplace({from, to});
    if (added) entry->second = link_cost_(*from, *to);
    return entry->second;
  }

  Score score_of(const Cards& set) {
    std::set<std::optional<std::string>> models;
    Score score;
    for (const CardState* card : set) {
      models.insert(card->gpu.name);
      if (!why_busy(card->use).empty()) ++score.busy_cards;
      score.negated_spare_capacity -= spare_capacity(*card);
      for (const CardState* other : set) {
        if (other <= card) continue;
        const int cost = cached_link_cost(card, other);
        score.worst_link_cost = std::max(score.worst_link_cost, cost);
        score.total_link_cost += cost;
      }
    }
    score.models = models.size();
    return score;
  }

  const LinkCost& link_cost_;
  std::map<std::pair<const CardState*, const CardState*>, int> costs_;
};

/// Empty if there are too few cards.
Cards best_set(const Cards& free, int count, const LinkCost& link_cost) {
  if (std::ssize(free) < count) return {};
  Scorer scorer(link_cost);
  std::vector<Cards> sets;
  sets.reserve(free.size());
  // Links form a tree, so growing a set greedily from each card in turn comes close to trying every set.
  for (const CardState* seed : free) {
    Cards& set = sets.emplace_back(Cards{seed});
    while (std::ssize(set) < count) {
      std::vector<Cards> larger;
      for (const CardState* card : free) {
        if (std::ranges::count(set, card) == 0) larger.emplace_back(set).push_back(card);
      }
      set = scorer.best_of(larger);
    }
  }
  Cards chosen = scorer.best_of(sets);
  std::ranges::sort(chosen);
  return chosen;
}

/// `queued` counts the cards that the ticket's user waits for, up to and including this ticket.
bool exceeds_cap(const LeaseState& state, const Ticket& ticket, size_t queued) {
  const uid_t user = ticket.holder.user;
  const auto cap = state.policy.cap_of(user_name(user));
  return cap && cards_to_add(ticket) > 0 && cards_held(state, user).size() + queued > static_cast<size_t>(*cap);
}

/// The free cards to set aside for a waiting job. One that still lacks some gets all that would do, or a stream of
/// small jobs would starve a large one.
Cards cards_to_set_aside(const LeaseState& state, const GpuRequest& request, const Reasons& already_set_aside) {
  Cards free;
  for (const CardState& card : state.cards) {
    if (already_set_aside.contains(card.uuid()) || !is_candidate(card, request)) continue;
    if (lease_on(card, state, request.inherited) == nullptr && why_too_busy(card, request).empty())
      free.push_back(&card);
  }
  if (std::ssize(free) > request.count) return best_set(free, request.count, state.link_cost);
  return free;
}

/// The free cards that go to the jobs ahead in the queue.
Reasons set_aside_for_queue(const LeaseState& state) {
  Reasons set_aside;
  std::map<uid_t, size_t> queued_by_user;
  for (const Ticket& ticket : state.ahead) {
    size_t& queued = queued_by_user[ticket.holder.user];
    queued += cards_to_add(ticket);
    if (exceeds_cap(state, ticket, queued) || ticket.stopped || ticket.request.count <= 0) continue;
    for (const CardState* card : cards_to_set_aside(state, ticket.request, set_aside))
      set_aside[card->uuid()] = "it goes to " + describe(ticket.holder) + ", who is ahead in the queue";
  }
  return set_aside;
}

}  // namespace

std::vector<std::string> inherited_tokens() {
  const std::string tokens = reports::getenv_or(kTokensVariable);
  if (tokens.empty()) return {};
  return reports::split(tokens, ',');
}

bool covers(const Lease& lease, const CardState& card, const std::vector<CardState>& cards) {
  if (!card.gpu.uuid) return false;
  if (lease.card == card.uuid() || (card.is_slice() && lease.card == card.parent_uuid)) return true;
  return card.gpu.mig == true && std::ranges::any_of(cards, [&](const CardState& slice) {
           return slice.parent_uuid == card.uuid() && slice.uuid() == lease.card;
         });
}

std::string describe(const Holder& holder) {
  std::string user = user_name(holder.user);
  if (holder.process.pid <= 0) return user;
  return fmt::format("{} ({}, pid {})", user, holder.program, holder.process.pid);
}

Reasons unavailable_cards(const LeaseState& state, const GpuRequest& request) {
  Reasons reasons = set_aside_for_queue(state);
  for (const CardState& card : state.cards) {
    if (const Lease* lease = lease_on(card, state, request.inherited)) {
      reasons[card.uuid()] = "it is leased to " + describe(lease->holder);
    } else if (const std::string busy = why_too_busy(card, request); !busy.empty()) {
      reasons[card.uuid()] = busy;
    }
  }
  return reasons;
}

std::string why_capped(const LeaseState& state, uid_t user, const Cards& more) {
  const auto cap = state.policy.cap_of(user_name(user));
  std::set<std::string> held = cards_held(state, user);
  const size_t before = held.size();
  for (const CardState* card : more) held.insert(card->uuid());
  size_t queued = 0;
  for (const Ticket& ticket : state.ahead) {
    if (ticket.holder.user == user) queued += cards_to_add(ticket);
  }
  if (!cap || held.size() == before || held.size() + queued <= static_cast<size_t>(*cap)) return "";
  return fmt::format("the policy allows {} {} at once, with {} leased and {} queued for already", user_name(user),
                     reports::counted(*cap, "card"), before, queued);
}

Selection select_cards(const LeaseState& state, uid_t user, const GpuRequest& request) {
  Selection selection{.unavailable = unavailable_cards(state, request)};
  Cards free;
  for (const CardState& card : state.cards) {
    if (is_candidate(card, request) && !selection.unavailable.contains(card.uuid())) free.push_back(&card);
  }
  selection.cards = best_set(free, request.count, state.link_cost);
  selection.cap_reason = why_capped(state, user, selection.cards);
  if (!selection.cap_reason.empty()) selection.cards.clear();
  return selection;
}

}  // namespace bench::leases
