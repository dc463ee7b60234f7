// How a workload is split over a machine's memory, and whether it fits. prediction.h declares `fit_of`.

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/workload/kv_cache.h"
#include "planner/workload/prediction.h"
#include "planner/workload/targets.h"

namespace planner {
namespace {

/// Stands in for VRAM of unknown size, so that the layers are split evenly and none is offloaded.
constexpr double kAmpleVram = 1e18;

/// The kinds of parallelism that the stack is commonly run with, in order of preference.
std::vector<Parallelism> candidate_parallelisms(const Workload& workload, int cards) {
  using enum Parallelism;
  if (cards * workload.nodes <= 1 || workload.is_diffusion()) return {data};
  if (workload.is_training()) {
    // With DDP, each replica would need its own copy in host RAM.
    if (workload.offload) return {sharded};
    return {data, sharded};
  }
  if (workload.stack == SoftwareStack::vllm) return {tensor, data, layer};
  if (workload.is_serving() && workload.architecture.layers >= cards) return {layer};
  return {data, layer};
}

/// The usable VRAM of each card that holds a part of one copy of the model. Under tensor parallelism they act as one.
std::vector<double> vram_of_replica(const MachineModel& machine, Parallelism parallel) {
  if (machine.cards == 0) return {};
  const double smallest = machine.capacity ? machine.capacity->smallest : kAmpleVram;
  if (parallel != Parallelism::layer) return {smallest};
  std::vector<double> bytes(static_cast<size_t>(machine.cards), smallest);
  for (size_t card = 0; card < std::min(bytes.size(), machine.mixed_cards.size()); ++card)
    bytes[card] = machine.mixed_cards[card].capacity;
  return bytes;
}

/// One card's part of a model whose matrices are all split. A KV head cannot be split.
MemoryFootprint tensor_shard(MemoryFootprint bytes, const ModelArchitecture& model, double cards) {
  bytes.weights /= cards;
  bytes.kv_cache /= std::min(cards, model.kv_heads);
  return bytes;
}

MemoryFit llama_cpp_fit(Workload workload, const MachineModel& machine, Parallelism parallel) {
  if (machine.unified_memory) workload.offload = false;
  const double users = users_per_replica(workload, parallel, machine.cards);
  MemoryFit fit{.parallel = parallel, .placement = place_layers(workload, users, vram_of_replica(machine, parallel))};
  if (const PoolLoad* fullest = fit.placement->fullest_card()) fit.footprint = fullest->bytes;
  if (parallel == Parallelism::tensor && machine.cards > 1)
    fit.footprint = tensor_shard(fit.footprint, workload.architecture, machine.cards);
  fit.footprint.host_model = fit.placement->host.bytes.total();
  // One process drives all cards.
  fit.footprint.host = fit.footprint.host_model + host_overhead_bytes(std::min(machine.cards, 1));
  fit.lacks_ram = fit.is_offloaded() && machine.ram.bytes && fit.footprint.host > *machine.ram.bytes;
  if (machine.cards == 0) {
    fit.fits = !fit.lacks_ram;
  } else if (machine.capacity) {
    fit.available = fit.placement->fullest_card()->capacity;
    fit.fits = fit.footprint.total() <= fit.available && !fit.lacks_ram;
  }
  return fit;
}

/// vLLM gives a request its KV cache page by page, so the cache holds more requests than it could at their full length.
/// Empty if it holds not even one whole request.
std::optional<double> running_users(const Workload& workload, const MemoryFit& fit, double users) {
  const double each = fit.footprint.kv_cache / users;
  const double other_bytes = fit.footprint.total() - fit.footprint.kv_cache;
  const double at_full_length = std::floor((fit.available - other_bytes) / each);
  if (at_full_length < 1) return std::nullopt;
  const double mean_share =
      kv_cache_bytes(workload, workload.mean_depth()) / kv_cache_bytes(workload, workload.context);
  const double paged = (fit.available * constants().vllm_memory_share - other_bytes) / (each * mean_share);
  return std::min(users, std::max(at_full_length, std::floor(paged)));
}

MemoryFit fit_with(const Workload& workload, const MachineModel& machine, Parallelism parallel) {
  if (workload.stack == SoftwareStack::llama_cpp) return llama_cpp_fit(workload, machine, parallel);
  MemoryFit fit{.parallel = parallel, .footprint = footprint_of(workload, parallel, machine.cards)};
  if (!machine.capacity) return fit;
  // vLLM gives every stage of a pipeline the same number of layers.
  fit.available =
      workload.stack == SoftwareStack::vllm ? machine.capacity->smallest : machine.capacity->per_card(parallel);
  fit.fits = fit.footprint.total() <= fit.available;
  if (fit.fits == false && workload.stack == SoftwareStack::vllm && workload.task == Task::generate)
    fit.running_users = running_users(workload, fit, users_per_replica(workload, parallel, machine.cards));
  return fit;
}

/// Higher is better: meeting the targets comes first, and then throughput. The best link makes the choice of
/// parallelism depend on the cards alone, and not on their slots.
std::pair<double, double> merit_of(const Workload& workload, const MachineModel& machine, const MemoryFit& fit) {
  const MachineModel cards{.cards = machine.cards, .rates = machine.rates, .link = machine.best_link};
  const double throughput = predict(workload, cards, fit).throughput();
  return {std::min(attainment(workload, cards, fit, throughput), 1.0), throughput};
}

bool is_better(const MemoryFit& candidate, const MemoryFit& best, const Workload& workload,
               const MachineModel& machine) {
  if (best.fits == false) return candidate.fits == true || candidate.footprint.total() < best.footprint.total();
  // Training takes the first candidate that fits.
  if (candidate.fits == false || !machine.rates || workload.is_training()) return false;
  return merit_of(workload, machine, candidate) > merit_of(workload, machine, best);
}

}  // namespace

MemoryFit fit_of(const Workload& workload, const MachineModel& machine_model) {
  if (workload.parallel && find_conflict(workload, *workload.parallel, machine_model.cards).empty())
    return fit_with(workload, machine_model, *workload.parallel);
  std::optional<MemoryFit> best;
  for (const Parallelism parallel : candidate_parallelisms(workload, machine_model.cards)) {
    if (!find_conflict(workload, parallel, machine_model.cards).empty()) continue;
    MemoryFit candidate = fit_with(workload, machine_model, parallel);
    if (!best || is_better(candidate, *best, workload, machine_model)) best = std::move(candidate);
  }
  return *best;
}

}  // namespace planner
