#include "bench/runner/run_leases.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "bench/leases/choice.h"

namespace bench {
namespace {

using namespace leases;

/// A slice is leased alone where its UUID is known, and otherwise its whole card.
std::string lease_name(const Target& target) {
  const bool is_slice = target.cuda_id.starts_with("MIG-") && target.cuda_id.size() == target.uuid.size();
  return is_slice ? target.cuda_id : target.uuid;
}

void mark_taken(const Request& request, const Policy& policy, std::vector<Lease> leases, std::vector<Ticket> queue,
                Discovery& discovery) {
  std::vector<CardState> cards;
  for (const FoundGpu& found : discovery.gpus) {
    CardState& card = cards.emplace_back(CardState{.gpu = found.gpu, .unusable = found.unusable + found.busy});
    card.gpu.uuid = lease_name(found.target());
    if (card.gpu.uuid != found.gpu.uuid) card.parent_uuid = found.gpu.uuid.value_or("");
    card.use.free_bytes = found.gpu.memory_bytes;
  }
  const Situation situation{cards, policy, [](const CardState& /*from*/, const CardState& /*to*/) { return 0; },
                            std::move(leases), std::move(queue)};
  const auto reasons = obstacles(situation, {.inherited = inherited_tokens()});
  Cards ours;
  for (size_t i = 0; i < cards.size(); ++i) {
    FoundGpu& found = discovery.gpus[i];
    const auto reason = reasons.find(cards[i].uuid());
    // A report may be sent on, so it names no user.
    found.taken = reason != reasons.end() ? "another job has leased it or is queued for it"
                  : policy.why_reserved(found.gpu.id, found.gpu.uuid.value_or("")).empty() ? ""
                                                                                           : "the policy reserves it";
    if (!found.taken.empty() || !would_measure(request, discovery, found)) continue;
    ours.push_back(&cards[i]);
    if (why_capped(situation, geteuid(), ours).empty()) continue;
    found.taken = "the policy allows this user no further card";
    ours.pop_back();
  }
}

}  // namespace

Schedule RunLeases::schedule(const Request& request, Discovery discovery) {
  Schedule planned = make_schedule(request, discovery);
  const bool wants_gpus = (request.devices.all_gpus || !request.devices.named.empty()) &&
                          std::ranges::any_of(request.benchmarks, &Benchmark::on_gpu);
  if (!wants_gpus || discovery.gpus.empty()) return planned;
  const Policy policy = read_policy();
  const auto plan_around = [&](std::vector<Lease> leases, std::vector<Ticket> queue) {
    mark_taken(request, policy, std::move(leases), std::move(queue), discovery);
    planned = make_schedule(request, discovery);
  };
  plan_around({}, {});
  try {
    LeaseFolder& folder = folder_.emplace("gpubench");
    const bool done = folder.exclusively([&] {
      plan_around(folder.leases(), folder.queue());
      std::set<std::string> names;
      for (const Stage& stage : planned.stages) {
        for (const Target& target : stage.targets) {
          if (!target.uuid.empty() && names.insert(lease_name(target)).second)
            leases_.push_back(folder.lease(lease_name(target)));
        }
      }
    });
    if (done) return planned;
    // Leases can still be read and respected.
    plan_around(folder.leases(), folder.queue());
    throw Unavailable(folder.why_locked());
  } catch (const Unavailable&) {
    planned.findings.push_back(no_lease_finding());
  }
  return planned;
}

}  // namespace bench
