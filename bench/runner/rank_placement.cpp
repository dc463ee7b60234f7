#include "bench/runner/rank_placement.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "bench/cluster/gpu_backend.h"
#include "bench/cuda/startup.h"
#include "bench/leases/visible_devices.h"
#include "bench/runner/rank_placement_lease.h"
#include "bench/system/driver.h"
#include "bench/system/limits.h"
#include "bench/system/pci.h"
#include "bench/worker/collective_sweep.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/nccl.h"
#include "reports/support/units.h"

namespace bench::cluster {
namespace {

using namespace leases;

/// The UUIDs of CUDA's devices, by their number. Listing them creates no CUDA context.
std::vector<std::string> visible_uuids(std::string& problem) {
  int count = 0;
  if (const cudaError_t code = cudaGetDeviceCount(&count); code != cudaSuccess && code != cudaErrorNoDevice) {
    problem = fmt::format("CUDA does not start (error {}). `gpubench gemm` on that node names the cause.",
                          static_cast<int>(code));
    return {};
  }
  std::vector<std::string> uuids(static_cast<size_t>(count));
  for (size_t device = 0; device < uuids.size(); ++device)
    uuids[device] = gpu::describe_device(static_cast<int>(device)).uuid.value_or("");
  return uuids;
}

/// The UUIDs that this rank may use. With MIG, CUDA lists a single slice and nothing else, so NVML and the mask decide.
std::vector<std::string> usable_uuids(const std::vector<CardState>& cards, std::string& problem) {
  if (cards.empty()) return {};
  if (std::ranges::none_of(cards, &CardState::is_slice)) return visible_uuids(problem);
  if (const char* mask = std::getenv("CUDA_VISIBLE_DEVICES")) {
    const auto within = cards_in_mask(mask, /*bus_order=*/false, cards, [&problem] { return visible_uuids(problem); });
    return {within.begin(), within.end()};
  }
  std::vector<std::string> all(cards.size());
  std::ranges::transform(cards, all.begin(), &CardState::uuid);
  return all;
}

/// CUDA's device number for the card. With MIG it first narrows the mask, which works only before CUDA has started.
std::optional<int> device_number_of(const CardState& own, const std::vector<CardState>& cards) {
  if (std::ranges::any_of(cards, &CardState::is_slice)) setenv("CUDA_VISIBLE_DEVICES", own.uuid().c_str(), 1);
  std::string ignored;
  const std::vector<std::string> visible = visible_uuids(ignored);
  // CUDA gives a slice's UUID with the prefix of a card's, and some releases give the UUID of the slice's card.
  const auto found = std::ranges::find_if(visible, [&own](const std::string& uuid) {
    return uuid.substr(3) == own.uuid().substr(3) || uuid == own.parent_uuid;
  });
  if (found == visible.end()) return std::nullopt;
  return static_cast<int>(found - visible.begin());
}

std::optional<std::string> nccl_version() {
  try {
    return kernels::nccl::version();
  } catch (const kernels::Unavailable&) {
    return std::nullopt;
  }
}

bool is_mpi_cuda_aware() {
  // An extension, which not every MPI has.
  auto* query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() == 1;
}

/// Like `World::first_problem`, for a requirement that each rank does or does not meet.
std::string first_unmet(const World& world, bool is_met, const char* problem) {
  if (is_met) return world.first_problem("");
  return world.first_problem(problem);
}

Transport best_mpi_transport([[maybe_unused]] bool cuda_aware) {
  // Before release 5, Open MPI only says how it was built, and crashes if the transport in use cannot reach a GPU.
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
  return Transport::staged;
#else
  return cuda_aware ? Transport::cuda_mpi : Transport::staged;
#endif
}

Transport transport_for_whole_cards(Transport wanted, const World& world) {
  const std::string no_nccl = first_unmet(world, nccl_version().has_value(), "NCCL (libnccl.so.2) is not installed.");
  const std::string not_aware = first_unmet(world, is_mpi_cuda_aware(), "this MPI is not CUDA-aware.");
  if (wanted == Transport::nccl && !no_nccl.empty())
    throw StartupError(no_nccl + " Install it, or leave out --transport.");
  if (wanted == Transport::cuda_mpi && !not_aware.empty()) throw StartupError(not_aware + " Leave out --transport.");
  if (wanted != Transport::automatic) return wanted;
  if (no_nccl.empty()) return Transport::nccl;
  send({.finding = missing_nccl_finding("MPI carried the data, which is usually slower")});
  return best_mpi_transport(not_aware.empty());
}

Transport choose_transport(Transport wanted, const CardState& own, const World& world) {
  const std::string sliced = first_unmet(world, !own.is_slice(), "it has a MIG slice.");
  if (sliced.empty()) return transport_for_whole_cards(wanted, world);
  if (wanted == Transport::automatic || wanted == Transport::staged) return Transport::staged;
  throw StartupError(sliced + " Slices reach others only through the host. Leave out --transport.");
}

/// What is wrong with the driver, or "".
std::string driver_problem(const Nvml& nvml, const std::vector<CardState>& cards) {
  if (!cards.empty()) return "";
  const auto cause = why_no_gpus(nvml.start_result());
  if (!cause) return "";
  return cause->message + " " + cause->remedy;
}

/// The card itself, or the one that a slice belongs to.
CardState whole_card(const CardState& card, const std::vector<CardState>& cards) {
  if (!card.is_slice()) return card;
  return *std::ranges::find(cards, card.parent_uuid, &CardState::uuid);
}

/// Describes the cards that the ranks of this node use, for the report.
void send_cards_in_use(const Nvml& nvml, const std::vector<CardState>& cards, const CardState& own,
                       const World& world) {
  Probe probe{nvml.is_simulated()};
  std::set<std::string> listed;
  for (const std::string& uuid : World::allgather_text(own.uuid(), world.local)) {
    const auto card = std::ranges::find(cards, uuid, &CardState::uuid);
    if (card == cards.end() || !listed.insert(card->gpu.id).second) continue;
    reports::Gpu gpu = nvml.describe(whole_card(*card, cards).handle);
    gpu.id = card->gpu.id;
    gpu.memory_bytes = card->gpu.memory_bytes;
    probe.gpus.push_back({gpu});
  }
  send({.probe = probe});
}

std::unique_ptr<gpu::Card> open_card(const CardState& own, const std::vector<CardState>& cards, const World& world) {
  const auto device = device_number_of(own, cards);
  std::string problem;
  if (!device) problem = "CUDA does not show " + own.title() + ". Give each rank its own CUDA_VISIBLE_DEVICES.";
  world.throw_if_any(problem);
  // A slice has no sensors of its own, so NVML reads those of its card.
  const std::string nvml_uuid = own.is_slice() ? own.parent_uuid : own.uuid();
  const Target target{.id = own.gpu.id, .uuid = nvml_uuid, .cuda_id = own.uuid(), .pci_address = own.gpu.pci_address};
  return std::make_unique<gpu::Card>(device.value_or(0), target);
}

/// Returns the binding in words.
std::string bind_near_card(gpu::Card& card, const CardState& own) {
  const auto node = numa_node_of(own.gpu.pci_address.value_or("none"));
  if (!node || !card.bind_to_numa_node()) return "none";
  return fmt::format("NUMA node {}", *node);
}

size_t buffer_floats(const Settings& settings, gpu::Card& card, const World& world) {
  const auto wanted = static_cast<double>(settings.bytes.value_or(by_mode(settings.mode, 8, 128, 512) * reports::kMiB));
  const double room =
      std::min(static_cast<double>(card.usable_memory()), static_cast<double>(available_memory()) / world.local_size);
  return agreed_capacity(wanted, room);
}

}  // namespace

std::optional<Placement> place_on_gpu(const Job& job, const World& world) {
  const Nvml nvml;
  std::vector<CardState> cards = list_cards(nvml);
  sample_use(nvml, cards, 0);
  std::string problem = driver_problem(nvml, cards);
  const std::vector<std::string> visible = usable_uuids(cards, problem);
  world.throw_if_any(problem);
  if (max_over_ranks(static_cast<double>(visible.size())) == 0) return std::nullopt;

  world.throw_if_any(check_device_names(cards, job.cluster.gpus, world.nodes == 1), Cause::bad_usage);
  // Static, so that the lease lasts until the process ends.
  static RankLease lease(cards, visible, job.cluster.gpus);
  const CardState& own = lease.acquire(world);
  Placement placement{.transport = choose_transport(job.cluster.transport, own, world),
                      .member = {.gpu = own.gpu.name, .uuid = own.gpu.uuid}};
  if (placement.transport == Transport::nccl) placement.nccl = nccl_version();
  send_cards_in_use(nvml, cards, own, world);

  // mpirun may bind a rank to one core, or to the far socket, and NCCL's threads need cores near the card.
  allow_all_cpus();
  std::unique_ptr<gpu::Card> card = open_card(own, cards, world);
  placement.member.binding = bind_near_card(*card, own);
  const size_t floats = buffer_floats(job.settings, *card, world);
  placement.backend = make_gpu_backend(std::move(card), placement.transport, floats, world);
  return placement;
}

}  // namespace bench::cluster
