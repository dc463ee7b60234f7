#include "bench/runner/rank_placement_lease.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "bench/worker/worker.h"
#include "reports/support/text.h"

namespace bench::cluster {
namespace {

using namespace leases;

bool is_named(const CardState& card, const std::vector<std::string>& words) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return names_card(word, card.gpu.id, card.uuid()); });
}

bool is_candidate(const CardState& card, const std::vector<std::string>& visible,
                  const std::vector<std::string>& words) {
  const bool is_split_into_slices = card.gpu.mig == true && !card.is_slice();
  if (is_split_into_slices || std::ranges::count(visible, card.uuid()) == 0) return false;
  return words.empty() || is_named(card, words);
}

/// A UUID for each local rank, or "" if none is left for it. Each rank in turn takes the first card of its own list
/// that no earlier rank has. That works whether all ranks see all cards, or a scheduler has given them one each.
std::vector<std::string> assign_cards(const std::vector<std::string>& lists_by_rank) {
  std::vector<std::string> assigned;
  for (const std::string& list : lists_by_rank) {
    std::vector<std::string> uuids = reports::split(list, ',');
    std::erase_if(uuids, [&](const std::string& uuid) { return std::ranges::count(assigned, uuid) > 0; });
    uuids.emplace_back();
    assigned.push_back(uuids.front());
  }
  return assigned;
}

}  // namespace

std::string check_device_names(const std::vector<CardState>& cards, const std::vector<std::string>& words,
                               bool one_node) {
  for (const std::string& word : words) {
    const auto count = std::ranges::count_if(cards, [&](const CardState& card) {
      return card.is_slice() == word.starts_with("mig-") && is_named(card, {word});
    });
    const bool may_be_on_another_node = !one_node && word.find('-') != std::string::npos;
    if (count == 1 || (count == 0 && may_be_on_another_node)) continue;
    const char* matched = count == 0 ? "no GPU" : "several GPUs";
    return fmt::format("--device: {} matches {} on its node. See `gpubench status` there.", reports::in_quotes(word),
                       matched);
  }
  return "";
}

RankLease::RankLease(const std::vector<CardState>& cards, const std::vector<std::string>& visible,
                     const std::vector<std::string>& words)
    : cards_(cards) {
  try {
    folder_.emplace("gpubench cluster");
  } catch (const Unavailable&) {
    send({.finding = no_lease_finding()});
  }
  const Reasons unavailable = unavailable_cards(read_state(), request_);
  for (const CardState& card : cards) {
    if (!is_candidate(card, visible, words)) continue;
    if (const std::string reason = why_left_out(card, unavailable, !words.empty()); reason.empty()) {
      free_.push_back(card.uuid());
    } else {
      left_out_.push_back(card.gpu.id + ": " + reason);
    }
  }
}

LeaseState RankLease::read_state() const {
  if (!folder_) return {.cards = cards_, .policy = policy_};
  return {.cards = cards_, .policy = policy_, .leases = folder_->leases(), .ahead = folder_->queue()};
}

/// Empty if the card is free. A card that --device names is used even when it is busy.
std::string RankLease::why_left_out(const CardState& card, const Reasons& unavailable, bool named) const {
  if (!card.unusable.empty()) return card.unusable;
  if (const auto found = unavailable.find(card.uuid()); found != unavailable.end()) return found->second;
  std::string reason = policy_.why_reserved(card.gpu.id, card.uuid());
  if (!named) reason += why_busy(card.use);
  return reason;
}

std::string RankLease::describe_shortage(const std::vector<std::string>& assigned) const {
  const auto ranks = std::ssize(assigned);
  const auto gpus = ranks - std::ranges::count(assigned, "");
  std::string reasons;
  if (!left_out_.empty()) reasons = " (" + reports::join(left_out_, "; ") + ")";
  return fmt::format("its node has {} and {} for them{}. Start one rank for each GPU, or give --device cpu.",
                     reports::counted(ranks, "rank"), reports::counted(gpus, "free GPU"), reasons);
}

/// The problem, or "".
std::string RankLease::try_lease(const CardState& card) {
  if (!folder_) return "";
  LeaseFolder& folder = *folder_;
  std::string problem = folder.why_locked();
  folder.with_lock([&] {
    const LeaseState state = read_state();
    if (unavailable_cards(state, request_).contains(card.uuid())) {
      problem = "another job has just taken " + card.gpu.id;
      return;
    }
    problem = why_capped(state, geteuid(), {&card});
    if (problem.empty()) lease_.emplace(folder.lease(card.uuid()));
  });
  return problem;
}

const CardState& RankLease::acquire(const World& world) {
  const std::vector<std::string> assigned = assign_cards(World::allgather_text(reports::join(free_, ","), world.local));
  const std::string& own = assigned.at(static_cast<size_t>(world.local_rank));
  std::string shortage;
  if (own.empty()) shortage = describe_shortage(assigned);
  // If no card was left out, the user has started more ranks than there are GPUs.
  const std::string too_many_ranks = left_out_.empty() ? shortage : "";
  world.throw_if_any(too_many_ranks, Cause::bad_usage);
  world.throw_if_any(shortage);
  const CardState& card = *std::ranges::find(cards_, own, &CardState::uuid);
  world.throw_if_any(try_lease(card));
  return card;
}

}  // namespace bench::cluster
