#include "bench/leases/picker.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "bench/system/process.h"
#include "bench/system/stopwatch.h"
#include "reports/commands/notice.h"
#include "reports/support/environment.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench::leases {
namespace {

using reports::counted;
using reports::format_number;
using reports::kMiB;

// Keeps a short --window from spinning in the queue.
constexpr double kMinRoundSeconds = 0.1;

/// Why the card could never have that much VRAM free; empty if it could.
std::string why_too_small(const CardState& card, int64_t min_free_bytes) {
  // The driver keeps some memory for itself, which is neither used nor free.
  const int64_t usable = card.use.memory_bytes.value_or(0) + card.use.free_bytes.value_or(0);
  if (min_free_bytes <= usable) return "";
  if (usable == 0) return "it does not report its memory, so --min-free cannot be met";
  return fmt::format("it has {} MiB in all, and {} MiB is asked for", format_number(static_cast<double>(usable) / kMiB),
                     format_number(static_cast<double>(min_free_bytes) / kMiB));
}

/// "none", or "only 2".
std::string none_or_only(size_t count) { return count == 0 ? "none" : fmt::format("only {}", count); }

}  // namespace

Picker::Picker(PickOptions options)
    : options_(std::move(options)), policy_(read_policy()), simulated_(nvml_.is_simulated()) {
  options_.request.inherited = inherited_tokens();
  for (const std::string& key : policy_.unknown_keys) reports::print_notice("warning: " + unknown_key_warning(key));
}

/// Why the card cannot serve this job, however long it waits; empty if it can.
std::string Picker::why_ineligible(const CardState& card) const {
  if (!card.unusable.empty()) return card.unusable;
  if (mask_ && !mask_->contains(card.uuid())) return "it is outside CUDA_VISIBLE_DEVICES";
  for (const std::string& uuid : {card.uuid(), card.parent_uuid}) {
    if (std::string reserved = policy_.why_reserved(card.gpu.id, uuid); !reserved.empty()) return reserved;
  }
  if (card.is_slice()) {
    if (options_.request.count > 1) return "a job can use only one MIG slice";
    if (options_.indices) return "a MIG slice has no index";
  }
  return why_too_small(card, options_.request.min_free_bytes);
}

/// Runs in each round, because cards and their modes change during a long wait.
void Picker::refresh_cards() {
  selection_.reset();
  cards_ = list_cards(nvml_);
  read_use(nvml_, cards_);
  if (!cards_.empty()) return;
  const reports::Finding cause = why_no_cards(nvml_);
  throw Unavailable(fmt::format("{} {} [{}]", cause.message, cause.remedy, cause.code));
}

void Picker::read_mask() {
  const char* mask = std::getenv("CUDA_VISIBLE_DEVICES");
  if (mask == nullptr) return;
  const bool bus_order = reports::getenv_or("CUDA_DEVICE_ORDER") == "PCI_BUS_ID";
  mask_ = cards_in_mask(mask, bus_order, cards_, options_.ask_cuda);
}

void Picker::reload_policy() {
  try {
    policy_ = read_policy();
  } catch (const reports::InputError&) {
    // A file that is being edited must not throw jobs out of the queue.
    return;
  }
}

void Picker::require_enough_eligible_cards() {
  GpuRequest& request = options_.request;
  request.cards.clear();
  for (const CardState& card : cards_) {
    if (why_ineligible(card).empty()) request.cards.push_back(card.uuid());
  }
  const std::string wanted = counted(request.count, "card");
  if (std::ssize(request.cards) < request.count) {
    throw Unavailable(fmt::format("cannot pick {}: {} could serve this job, however long it waits.", wanted,
                                  none_or_only(request.cards.size())));
  }
  const std::string user = user_name(geteuid());
  if (const auto cap = policy_.cap_of(user); cap && request.count > *cap)
    throw Unavailable(fmt::format("cannot pick {}: {} allows {} {} at once.", wanted, policy_path(), user, *cap));
}

/// Opens the folder again unless this job still has a ticket in it, because someone may have removed the folder.
LeaseFolder& Picker::open_folder() {
  if (ticket_ && !ticket_->touch()) ticket_.reset();
  if (ticket_ && folder_) return *folder_;
  return folder_.emplace(options_.program);
}

/// Writes the ticket, or rewrites it with the same number if the eligible cards have changed.
void Picker::join_queue(LeaseFolder& folder) {
  if (ticket_ && cards_on_ticket_ == options_.request.cards) return;
  folder.with_lock([&] {
    ticket_.reset();
    ticket_.emplace(folder.enqueue(options_.request, ticket_number_));
    cards_on_ticket_ = options_.request.cards;
  });
}

/// Updates `selection_`, and says whether it has cards.
bool Picker::select(const LeaseFolder& folder, Queue queue) {
  LeaseState state{.cards = cards_, .policy = policy_, .leases = folder.leases()};
  state.link_cost = [this](const CardState& from, const CardState& to) { return link_cost(nvml_, from, to); };
  if (queue == Queue::respect) {
    for (Ticket& ticket : folder.queue()) {
      if (ticket.holder.token == folder.self().token) break;
      state.ahead.push_back(std::move(ticket));
    }
    jobs_ahead_ = state.ahead.size();
  }
  selection_ = select_cards(state, folder.self().user, options_.request);
  return !selection_->cards.empty();
}

bool Picker::try_to_lease(LeaseFolder& folder) {
  // Many jobs may be waiting. Each makes the cheap checks first, and takes the lock only when cards are due to it.
  if (!select(folder, Queue::ignore) || !select(folder, Queue::respect)) return false;
  if (!options_.lease) return true;
  lock_timed_out_ = !folder.with_lock([&] {
    select(folder, Queue::respect);
    for (const CardState* card : selection_->cards) leases_.push_back(folder.lease(card->uuid()));
    if (!leases_.empty()) ticket_.reset();
  });
  return !leases_.empty();
}

bool Picker::try_round(LeaseFolder& folder, double window_s) {
  lock_timed_out_ = false;
  try {
    // Joining before the sampling window keeps the queue in order of arrival.
    if (options_.wait_s > 0) join_queue(folder);
    sample_use(nvml_, cards_, window_s);
    return try_to_lease(folder);
  } catch (const Unavailable&) {
    if (options_.wait_s == 0 || !folder.is_gone()) throw;
    leases_.clear();
    return false;
  }
}

void Picker::announce_wait(const LeaseFolder& folder) {
  select(folder, Queue::respect);
  reports::print_notice(fmt::format("waiting for {}, with {} ahead in the queue. `gpubench status` shows it.",
                                    counted(options_.request.count, "card"), jobs_ahead_));
}

std::string Picker::describe_shortage() const {
  if (lock_timed_out_ && folder_) return folder_->why_locked();
  const Selection selection = selection_.value_or(Selection());
  if (!selection.cap_reason.empty()) return selection.cap_reason + ".";
  const auto free = std::ranges::count_if(
      options_.request.cards, [&](const std::string& uuid) { return !selection.unavailable.contains(uuid); });
  const char* verb = free > 1 ? "are" : "is";
  return fmt::format("{} {} free.", none_or_only(static_cast<size_t>(free)), verb);
}

std::string Picker::failure_message() const {
  const std::string wanted = counted(options_.request.count, "card");
  if (options_.wait_s > 0) {
    return fmt::format("cannot pick {} after waiting {} s: {}", wanted, reports::format_short(options_.wait_s),
                       describe_shortage());
  }
  const char* pronoun = options_.request.count == 1 ? "one" : "them";
  return fmt::format("cannot pick {}: {} --wait queues for {}.", wanted, describe_shortage(), pronoun);
}

PickResult Picker::pick() {
  const Stopwatch watch;
  refresh_cards();
  read_mask();
  double window_s = options_.window_s;
  for (int round = 0;; ++round) {
    require_enough_eligible_cards();
    LeaseFolder& folder = open_folder();
    if (try_round(folder, window_s)) return finish(folder);
    if (watch.seconds() >= options_.wait_s) throw Unavailable(failure_message());
    if (round == 0) announce_wait(folder);
    window_s = std::max(window_s, kMinRoundSeconds);
    reload_policy();
    refresh_cards();
  }
}

std::string Picker::mask_entry(const CardState* card) const {
  if (!options_.indices) return card->uuid();
  const Cards order = in_bus_order(cards_);
  return std::to_string(std::ranges::find(order, card) - order.begin());
}

/// Also gets the process ready to exec the job.
PickResult Picker::finish(const LeaseFolder& folder) {
  PickResult result;
  std::vector<std::string> entries;
  for (const CardState* card : selection_->cards) {
    result.gpus.push_back(card->gpu);
    entries.push_back(mask_entry(card));
  }
  result.mask = reports::join(entries, ",");
  std::vector<std::string> tokens = options_.request.inherited;
  tokens.push_back(folder.self().token);
  result.tokens = reports::join(tokens, ",");
  ticket_.reset();
  nvml_.shut_down();
  for (LockFile& lease : leases_) lease.keep_across_exec();
  return result;
}

std::string Picker::describe_state(const CardState& card) const {
  if (std::string ineligible = why_ineligible(card); !ineligible.empty()) return ineligible;
  if (selection_ && selection_->unavailable.contains(card.uuid())) return selection_->unavailable.at(card.uuid());
  if (std::string busy = why_busy(card.use); !busy.empty()) return busy;
  return selection_ ? "it is free" : "it would do";
}

std::vector<std::string> Picker::explanation() const {
  std::vector<std::string> lines;
  lines.reserve(cards_.size());
  for (const CardState& card : cards_)
    lines.push_back(fmt::format("{} ({}): {}", card.title(), card.gpu.name.value_or("unknown"), describe_state(card)));
  return lines;
}

}  // namespace bench::leases
