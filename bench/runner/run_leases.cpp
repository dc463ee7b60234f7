#include "bench/runner/run_leases.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "bench/leases/selection.h"
#include "bench/runner/gpu_selection.h"

namespace bench {
namespace {

using namespace leases;

/// A slice is leased alone where its UUID is known, and otherwise its whole card.
std::string lease_name(const Target& target) {
  const bool is_slice = target.cuda_id.starts_with("MIG-") && target.cuda_id.size() == target.uuid.size();
  return is_slice ? target.cuda_id : target.uuid;
}

CardState card_state_of(const FoundGpu& found) {
  CardState card{.gpu = found.gpu, .unusable = found.unusable + found.busy};
  card.gpu.uuid = lease_name(found.target());
  if (card.gpu.uuid != found.gpu.uuid) card.parent_uuid = found.gpu.uuid.value_or("");
  card.use.free_bytes = found.gpu.memory_bytes;
  return card;
}

/// Empty if nobody else has a right to the card. A report may be shared, so this names no user.
std::string why_taken(const FoundGpu& found, const Reasons& unavailable, const Policy& policy) {
  if (unavailable.contains(lease_name(found.target()))) return "another job has leased it or is queued for it";
  if (!policy.why_reserved(found.gpu.id, found.gpu.uuid.value_or("")).empty()) return "the policy reserves it";
  return "";
}

void mark_taken(const Request& request, const Policy& policy, std::vector<Lease> leases, std::vector<Ticket> queue,
                Discovery& discovery) {
  std::vector<CardState> cards(discovery.gpus.size());
  std::ranges::transform(discovery.gpus, cards.begin(), card_state_of);
  const LeaseState state{.cards = cards, .policy = policy, .leases = std::move(leases), .ahead = std::move(queue)};
  const Reasons unavailable = unavailable_cards(state, {.inherited = inherited_tokens()});
  Cards ours;
  for (size_t i = 0; i < cards.size(); ++i) {
    FoundGpu& found = discovery.gpus[i];
    found.taken = why_taken(found, unavailable, policy);
    if (!found.taken.empty() || !would_measure(request, discovery, found)) continue;
    ours.push_back(&cards[i]);
    if (why_capped(state, geteuid(), ours).empty()) continue;
    found.taken = "the policy allows this user no further card";
    ours.pop_back();
  }
}

}  // namespace

void RunLeases::lease_targets(const LeaseFolder& folder, const Schedule& planned) {
  std::set<std::string> leased;
  for (const Stage& stage : planned.stages) {
    for (const Target& target : stage.targets) {
      if (target.uuid.empty()) continue;
      const std::string name = lease_name(target);
      if (leased.insert(name).second) leases_.push_back(folder.lease(name));
    }
  }
}

Schedule RunLeases::schedule(const Request& request, Discovery discovery) {
  Schedule planned = make_schedule(request, discovery);
  if (!request.involves_gpus() || discovery.gpus.empty()) return planned;
  const Policy policy = read_policy();
  const auto plan_around = [&](std::vector<Lease> leases, std::vector<Ticket> queue) {
    mark_taken(request, policy, std::move(leases), std::move(queue), discovery);
    planned = make_schedule(request, discovery);
  };
  // The policy applies even if the lease folder turns out to be unusable.
  plan_around({}, {});
  try {
    LeaseFolder& folder = folder_.emplace("gpubench");
    const bool done = folder.with_lock([&] {
      plan_around(folder.leases(), folder.queue());
      lease_targets(folder, planned);
    });
    if (done) return planned;
    // Without the lock no lease can be taken, but those of others can still be read and respected.
    plan_around(folder.leases(), folder.queue());
    throw Unavailable(folder.why_locked());
  } catch (const Unavailable&) {
    planned.findings.push_back(no_lease_finding());
  }
  return planned;
}

}  // namespace bench
