#include "bench/leases/picker.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "bench/leases/mask.h"
#include "bench/system/process.h"
#include "bench/system/stopwatch.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench::leases {
namespace {

using reports::counted;
using reports::format_number;
using reports::kMiB;

// Keeps a short --window from spinning in the queue.
constexpr double kMinRoundSeconds = 0.1;

}  // namespace

Picker::Picker(Wish wish) : wish_(std::move(wish)), policy_(read_policy()), simulated_(nvml_.is_simulated()) {
  wish_.demand.inherited = inherited_tokens();
  for (const std::string& key : policy_.unknown_keys)
    say(fmt::format("warning: {} has the unknown key {}, which is ignored.", policy_path(), reports::in_quotes(key)));
}

/// What no amount of waiting cures.
std::string Picker::lasting_obstacle(const CardState& card) const {
  const Demand& demand = wish_.demand;
  if (!card.unusable.empty()) return card.unusable;
  if (mask_ && !mask_->contains(card.uuid())) return "it is outside CUDA_VISIBLE_DEVICES";
  for (const std::string& uuid : {card.uuid(), card.parent_uuid}) {
    if (std::string reserved = policy_.why_reserved(card.gpu.id, uuid); !reserved.empty()) return reserved;
  }
  if (card.is_slice() && demand.count > 1) return "a job can use only one MIG slice";
  if (card.is_slice() && wish_.indices) return "a MIG slice has no index";
  // The driver keeps some memory for itself, which is neither used nor free.
  const int64_t most = card.use.memory_bytes.value_or(0) + card.use.free_bytes.value_or(0);
  if (demand.min_free_bytes <= most) return "";
  if (most == 0) return "it does not report its memory, so --min-free cannot be met";
  return fmt::format("it has {} MiB in all, and {} MiB is asked for", format_number(static_cast<double>(most) / kMiB),
                     format_number(static_cast<double>(demand.min_free_bytes) / kMiB));
}

/// Anew in each round, since cards and their modes change during a long wait.
void Picker::look_at_cards() {
  choice_ = {};
  cards_ = list_cards(nvml_);
  read_use(nvml_, cards_);
  if (!cards_.empty()) return;
  const reports::Finding cause = why_no_cards(nvml_);
  throw Unavailable(fmt::format("{} {} [{}]", cause.message, cause.remedy, cause.code));
}

void Picker::keep_place(LeaseFolder& folder) {
  if (ticket_ && cards_on_ticket_ == wish_.demand.cards) return;
  folder.exclusively([&] {
    ticket_.reset();
    ticket_.emplace(folder.enqueue(wish_.demand, ticket_number_));
    cards_on_ticket_ = wish_.demand.cards;
  });
}

void Picker::require_possible() {
  Demand& demand = wish_.demand;
  demand.cards.clear();
  for (const CardState& card : cards_) {
    if (lasting_obstacle(card).empty()) demand.cards.push_back(card.uuid());
  }
  if (std::ssize(demand.cards) < demand.count) {
    throw Unavailable(fmt::format("cannot pick {}: {} could serve this job, however long it waits.",
                                  counted(demand.count, "card"),
                                  demand.cards.empty() ? "none" : fmt::format("only {}", demand.cards.size())));
  }
  const std::string user = user_name(geteuid());
  if (const auto cap = policy_.cap_of(user); cap && demand.count > *cap) {
    throw Unavailable(fmt::format("cannot pick {}: {} allows {} {} at once.", counted(demand.count, "card"),
                                  policy_path(), user, *cap));
  }
}

void Picker::choose_now(const LeaseFolder& folder, bool with_queue) {
  Situation situation{cards_, policy_,
                      [this](const CardState& from, const CardState& to) { return link_cost(nvml_, from, to); },
                      folder.leases(), with_queue ? folder.queue() : std::vector<Ticket>()};
  auto& ahead = situation.ahead;
  ahead.erase(std::ranges::find(ahead, folder.self().token, [](const Ticket& ticket) { return ticket.holder.token; }),
              ahead.end());
  if (with_queue) ahead_ = ahead.size();
  choice_ = choose(situation, folder.self().user, wish_.demand);
}

bool Picker::attempt(LeaseFolder& folder) {
  // A crowd that waits looks without the lock, and takes it only for a card that is theirs.
  for (const bool with_queue : {false, true}) {
    choose_now(folder, with_queue);
    if (choice_.cards.empty()) return false;
  }
  if (!wish_.lease) return true;
  locked_out_ = !folder.exclusively([&] {
    choose_now(folder, true);
    for (const CardState* card : choice_.cards) leases_.push_back(folder.lease(card->uuid()));
    if (!leases_.empty()) ticket_.reset();
  });
  return !leases_.empty();
}

bool Picker::try_round(LeaseFolder& folder, double window_s) {
  locked_out_ = false;
  try {
    // The place is taken before the window, so that the order of arrival holds.
    if (wish_.wait_s > 0) keep_place(folder);
    sample_use(nvml_, cards_, window_s);
    return attempt(folder);
  } catch (const Unavailable&) {
    if (wish_.wait_s == 0 || !folder.is_gone()) throw;
    leases_.clear();
    return false;
  }
}

std::string Picker::shortage() const {
  if (locked_out_ && folder_) return folder_->why_locked();
  if (!choice_.capped.empty()) return choice_.capped + ".";
  const auto free = std::ranges::count_if(
      wish_.demand.cards, [this](const std::string& uuid) { return !choice_.obstacles.contains(uuid); });
  return fmt::format("{} free.", free == 0 ? "none is" : fmt::format("only {} {}", free, free == 1 ? "is" : "are"));
}

Picked Picker::pick() {
  const Stopwatch watch;
  look_at_cards();
  if (const char* mask = std::getenv("CUDA_VISIBLE_DEVICES")) {
    const char* order = std::getenv("CUDA_DEVICE_ORDER");
    mask_ = cards_in_mask(mask, order != nullptr && order == std::string_view("PCI_BUS_ID"), cards_, wish_.ask_cuda);
  }
  const std::string wanted = counted(wish_.demand.count, "card");
  for (bool told = false;; told = true) {
    if (told) look_at_cards();
    require_possible();
    // Someone may have cleared the folder away.
    if (ticket_ && !ticket_->touch()) ticket_.reset();
    LeaseFolder& folder = ticket_ && folder_ ? *folder_ : folder_.emplace(wish_.program);
    if (try_round(folder, told ? std::max(wish_.window_s, kMinRoundSeconds) : wish_.window_s)) return hand_over(folder);
    if (watch.seconds() >= wish_.wait_s) {
      throw Unavailable(wish_.wait_s > 0 ? fmt::format("cannot pick {} after waiting {} s: {}", wanted,
                                                       reports::format_short(wish_.wait_s), shortage())
                                         : fmt::format("cannot pick {}: {} --wait queues for {}.", wanted, shortage(),
                                                       wish_.demand.count == 1 ? "one" : "them"));
    }
    if (!told) {
      choose_now(folder, true);
      say(fmt::format("waiting for {}, with {} ahead in the queue. `gpubench status` shows it.", wanted, ahead_));
    }
    try {
      policy_ = read_policy();
    } catch (const reports::InputError&) {
      // A file that is being edited must not throw jobs out of the queue.
      continue;
    }
  }
}

Picked Picker::hand_over(const LeaseFolder& folder) {
  Picked picked;
  const Cards order = in_bus_order(cards_);
  std::vector<std::string> words;
  for (const CardState* card : choice_.cards) {
    picked.gpus.push_back(card->gpu);
    words.push_back(wish_.indices ? std::to_string(std::ranges::find(order, card) - order.begin()) : card->uuid());
  }
  picked.mask = reports::join(words, ",");
  std::vector<std::string> tokens = wish_.demand.inherited;
  tokens.push_back(folder.self().token);
  picked.tokens = reports::join(tokens, ",");
  ticket_.reset();
  nvml_.shut_down();
  for (Claim& lease : leases_) lease.keep_across_exec();
  return picked;
}

std::vector<std::string> Picker::explanation() const {
  std::vector<std::string> lines;
  for (const CardState& card : cards_) {
    std::string state = lasting_obstacle(card);
    if (const auto found = choice_.obstacles.find(card.uuid()); state.empty() && found != choice_.obstacles.end())
      state = found->second;
    if (state.empty()) state = why_busy(card.use);
    if (state.empty()) state = choice_.was_made ? "it is free" : "it would do";
    lines.push_back(fmt::format("{} ({}): {}", card.title(), card.gpu.name.value_or("unknown"), state));
  }
  return lines;
}

}  // namespace bench::leases
