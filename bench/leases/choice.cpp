#include "bench/leases/choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <tuple>

#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench::leases {
namespace {

using Reasons = std::map<std::string, std::string>;

bool is_wanted(const CardState& card, const Demand& demand) {
  return card.unusable.empty() && std::ranges::count(demand.cards, card.uuid()) > 0;
}

std::string why_unfit(const CardState& card, const Demand& demand) {
  if (std::string busy = why_busy(card.use); !busy.empty() && !demand.allow_busy) return busy;
  const int64_t free = card.use.free_bytes.value_or(0);
  if (free >= demand.min_free_bytes) return "";
  return fmt::format("it has {} free, and {} is asked for", reports::format_bytes(free),
                     reports::format_bytes(demand.min_free_bytes));
}

const Lease* lease_on(const CardState& card, const Situation& situation, const std::vector<std::string>& excused) {
  const auto found = std::ranges::find_if(situation.leases, [&](const Lease& lease) {
    return covers(lease, card, situation.cards) && std::ranges::count(excused, lease.holder.token) == 0;
  });
  return found == situation.leases.end() ? nullptr : &*found;
}

std::set<std::string> cards_held(const Situation& situation, uid_t user) {
  std::set<std::string> held;
  for (const Lease& lease : situation.leases) {
    if (lease.holder.user == user) held.insert(lease.card);
  }
  return held;
}

/// What a ticket will add to its user's cards. A job within a job adds none.
size_t cards_to_add(const Ticket& ticket) {
  return ticket.stalled || !ticket.demand.inherited.empty() ? 0 : static_cast<size_t>(std::max(ticket.demand.count, 0));
}

/// The free cards that go to those ahead in the queue. One who still lacks some keeps all that would do, or a stream
/// of small jobs would starve a large one.
Reasons promised_cards(const Situation& situation) {
  Reasons promised;
  std::map<uid_t, size_t> queued_for;
  for (const Ticket& ticket : situation.ahead) {
    const Demand& demand = ticket.demand;
    const uid_t user = ticket.holder.user;
    const auto cap = situation.policy.cap_of(user_name(user));
    const auto count = static_cast<size_t>(std::max(demand.count, 0));
    queued_for[user] += cards_to_add(ticket);
    const bool capped = cap && cards_to_add(ticket) > 0 &&
                        cards_held(situation, user).size() + queued_for[user] > static_cast<size_t>(*cap);
    if (ticket.stalled || count == 0 || capped) continue;
    Cards free;
    for (const CardState& card : situation.cards) {
      if (!promised.contains(card.uuid()) && is_wanted(card, demand) &&
          lease_on(card, situation, demand.inherited) == nullptr && why_unfit(card, demand).empty())
        free.push_back(&card);
    }
    if (free.size() > count) free = best_set(free, demand.count, situation.link_cost);
    for (const CardState* card : free)
      promised[card->uuid()] = "it goes to " + describe(ticket.holder) + ", who is ahead in the queue";
  }
  return promised;
}

/// Free memory, less the share that someone's load takes.
double room_on(const CardState& card) {
  return static_cast<double>(card.use.free_bytes.value_or(1)) * (101 - card.use.utilization_percent.value_or(0));
}

/// Less is better: the busy cards, the number of models, the worst link, all links, and the room.
using Rank = std::tuple<int, size_t, int, int, double>;

class Ranker {
 public:
  explicit Ranker(const LinkCost& link_cost) : link_cost_(link_cost) {}

  /// Of equals, the first.
  Cards best_of(const std::vector<Cards>& sets) {
    std::vector<Rank> ranks(sets.size());
    std::ranges::transform(sets, ranks.begin(), [this](const Cards& set) { return rank_of(set); });
    return sets.empty() ? Cards() : sets[static_cast<size_t>(std::ranges::min_element(ranks) - ranks.begin())];
  }

 private:
  Rank rank_of(const Cards& set) {
    std::set<std::optional<std::string>> models;
    Rank rank;
    auto& [busy, kinds, worst, total, crowding] = rank;
    for (const CardState* card : set) {
      models.insert(card->gpu.name);
      busy += why_busy(card->use).empty() ? 0 : 1;
      crowding -= room_on(*card);
      for (const CardState* other : set) {
        if (other <= card) continue;
        const auto [place, added] = costs_.try_emplace({card, other});
        if (added) place->second = link_cost_(*card, *other);
        worst = std::max(worst, place->second);
        total += place->second;
      }
    }
    kinds = models.size();
    return rank;
  }

  const LinkCost& link_cost_;
  std::map<std::pair<const CardState*, const CardState*>, int> costs_;
};

}  // namespace

std::vector<std::string> inherited_tokens() {
  const char* tokens = std::getenv(kTokensVariable);
  return tokens != nullptr && *tokens != '\0' ? reports::split(tokens, ',') : std::vector<std::string>();
}

bool covers(const Lease& lease, const CardState& card, const std::vector<CardState>& cards) {
  if (!card.gpu.uuid) return false;
  if (lease.card == card.uuid() || (card.is_slice() && lease.card == card.parent_uuid)) return true;
  return card.gpu.mig == true && std::ranges::any_of(cards, [&](const CardState& slice) {
           return slice.parent_uuid == card.uuid() && slice.uuid() == lease.card;
         });
}

std::string describe(const Holder& holder) {
  const std::string user = user_name(holder.user);
  return holder.process.pid > 0 ? fmt::format("{} ({}, pid {})", user, holder.program, holder.process.pid) : user;
}

Reasons obstacles(const Situation& situation, const Demand& demand) {
  Reasons reasons = promised_cards(situation);
  for (const CardState& card : situation.cards) {
    const Lease* lease = lease_on(card, situation, demand.inherited);
    const std::string reason =
        lease != nullptr ? "it is leased to " + describe(lease->holder) : why_unfit(card, demand);
    if (!reason.empty()) reasons[card.uuid()] = reason;
  }
  return reasons;
}

std::string why_capped(const Situation& situation, uid_t user, const Cards& more) {
  const auto cap = situation.policy.cap_of(user_name(user));
  std::set<std::string> held = cards_held(situation, user);
  const size_t before = held.size();
  for (const CardState* card : more) held.insert(card->uuid());
  size_t queued = 0;
  for (const Ticket& ticket : situation.ahead) queued += ticket.holder.user == user ? cards_to_add(ticket) : 0;
  if (!cap || held.size() == before || held.size() + queued <= static_cast<size_t>(*cap)) return "";
  return fmt::format("the policy allows {} {} at once, with {} leased and {} queued for already", user_name(user),
                     reports::counted(*cap, "card"), before, queued);
}

Cards best_set(const Cards& free, int count, const LinkCost& link_cost) {
  if (std::ssize(free) < count) return {};
  Ranker ranker(link_cost);
  std::vector<Cards> sets;
  sets.reserve(free.size());
  // Links nest like a tree, so growing a set from each card in turn comes close to trying every set.
  for (const CardState* seed : free) {
    Cards& set = sets.emplace_back(Cards{seed});
    while (std::ssize(set) < count) {
      std::vector<Cards> larger;
      for (const CardState* card : free) {
        if (std::ranges::count(set, card) == 0) larger.emplace_back(set).push_back(card);
      }
      set = ranker.best_of(larger);
    }
  }
  Cards chosen = ranker.best_of(sets);
  std::ranges::sort(chosen);
  return chosen;
}

Choice choose(const Situation& situation, uid_t user, const Demand& demand) {
  Choice choice{.obstacles = obstacles(situation, demand), .was_made = true};
  Cards free;
  for (const CardState& card : situation.cards) {
    if (is_wanted(card, demand) && !choice.obstacles.contains(card.uuid())) free.push_back(&card);
  }
  choice.cards = best_set(free, demand.count, situation.link_cost);
  choice.capped = why_capped(situation, user, choice.cards);
  if (!choice.capped.empty()) choice.cards.clear();
  return choice;
}

}  // namespace bench::leases
