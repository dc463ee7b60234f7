#include "bench/runner/rank_placement.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "bench/cluster/gpu_backend.h"
#include "bench/cuda/startup.h"
#include "bench/leases/choice.h"
#include "bench/leases/lease_folder.h"
#include "bench/leases/mask.h"
#include "bench/system/driver.h"
#include "bench/system/limits.h"
#include "bench/system/pci.h"
#include "bench/worker/collective_sweep.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/nccl.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench::cluster {
namespace {

using namespace leases;

/// The UUIDs of CUDA's devices, by their number. Listing them makes no context.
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

/// What the rank may use. Beside a MIG slice, CUDA lists no other slice and no whole card, so NVML and the mask tell.
std::vector<std::string> usable_uuids(const std::vector<CardState>& cards, std::string& problem) {
  if (std::ranges::none_of(cards, &CardState::is_slice)) return visible_uuids(problem);
  if (const char* mask = std::getenv("CUDA_VISIBLE_DEVICES")) {
    const auto within = cards_in_mask(mask, false, cards, [&problem] { return visible_uuids(problem); });
    return {within.begin(), within.end()};
  }
  std::vector<std::string> all(cards.size());
  std::ranges::transform(cards, all.begin(), &CardState::uuid);
  return all;
}

/// CUDA's number for the card. Where there are slices it first narrows the mask, which holds unless CUDA has started.
std::optional<int> device_number_of(const CardState& own, const std::vector<CardState>& cards) {
  if (std::ranges::any_of(cards, &CardState::is_slice)) setenv("CUDA_VISIBLE_DEVICES", own.uuid().c_str(), 1);
  std::string ignored;
  const std::vector<std::string> visible = visible_uuids(ignored);
  // CUDA spells a slice's UUID as it does a card's, and some releases give that of the slice's card.
  const auto found = std::ranges::find_if(visible, [&own](const std::string& uuid) {
    return uuid.substr(3) == own.uuid().substr(3) || uuid == own.parent_uuid;
  });
  return found == visible.end() ? std::nullopt : std::optional(static_cast<int>(found - visible.begin()));
}

bool is_named(const CardState& card, const std::vector<std::string>& words) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return names_card(word, card.gpu.id, card.uuid()); });
}

/// What is wrong with the words of --device on this node, or "".
std::string unknown_card(const std::vector<CardState>& cards, const std::vector<std::string>& words, bool one_node) {
  for (const std::string& word : words) {
    const auto count = std::ranges::count_if(cards, [&](const CardState& card) {
      return card.is_slice() == word.starts_with("mig-") && is_named(card, {word});
    });
    // A list of UUIDs may span the nodes.
    if (count > 1 || (count == 0 && (one_node || word.find('-') == std::string::npos))) {
      return fmt::format("--device: {} matches {} on its node. See `gpubench status` there.", reports::in_quotes(word),
                         count == 0 ? "no GPU" : "several GPUs");
    }
  }
  return "";
}

/// Gives each rank of a node a card of its own, and holds its lease until the process ends.
class Allotment {
 public:
  Allotment(const Job& job, const std::vector<CardState>& cards, const std::vector<std::string>& visible)
      : cards_(cards) {
    try {
      folder_.emplace("gpubench cluster");
    } catch (const Unavailable&) {
      send({.finding = no_lease_finding()});
    }
    const std::vector<std::string>& words = job.cluster.gpus;
    const auto reasons = obstacles(situation(), demand_);
    for (const CardState& card : cards) {
      if (card.gpu.mig == true && !card.is_slice()) continue;
      if (std::ranges::count(visible, card.uuid()) == 0 || !(words.empty() || is_named(card, words))) continue;
      const auto taken = reasons.find(card.uuid());
      const std::string why = !card.unusable.empty()   ? card.unusable
                              : taken != reasons.end() ? taken->second
                                                       : policy_.why_reserved(card.gpu.id, card.uuid()) +
                                                             (words.empty() ? why_busy(card.use) : "");
      why.empty() ? free_.push_back(card.uuid()) : left_out_.push_back(card.gpu.id + ": " + why);
    }
  }

  /// In the order of the local ranks, each takes the first card that it sees and that no earlier one has. That serves
  /// both ranks that see all cards and ranks that a scheduler has given one each. Throws Refusal.
  const CardState& take(const World& world) {
    std::vector<std::string> taken;
    for (const std::string& offer : World::all_texts(reports::join(free_, ","), world.local)) {
      const std::vector<std::string> uuids = reports::split(offer, ',');
      const auto first =
          std::ranges::find_if(uuids, [&](const std::string& uuid) { return std::ranges::count(taken, uuid) == 0; });
      taken.push_back(first != uuids.end() ? *first : "");
    }
    const std::string& own = taken.at(static_cast<size_t>(world.local_rank));
    const std::string shortage =
        fmt::format("its node has {} and {} for them{}. Start one rank for each GPU, or give --device cpu.",
                    reports::counted(world.local_size, "rank"),
                    reports::counted(std::ssize(taken) - std::ranges::count(taken, ""), "free GPU"),
                    left_out_.empty() ? "" : " (" + reports::join(left_out_, "; ") + ")");
    world.require_none(own.empty() && left_out_.empty() ? shortage : "", true);
    world.require_none(own.empty() ? shortage : "", false);
    const CardState& card = *std::ranges::find(cards_, own, &CardState::uuid);
    world.require_none(lease(card), false);
    return card;
  }

 private:
  Situation situation() const {
    return {cards_, policy_, [](const CardState& /*from*/, const CardState& /*to*/) { return 0; },
            folder_ ? folder_->leases() : std::vector<Lease>(), folder_ ? folder_->queue() : std::vector<Ticket>()};
  }

  /// The problem, or "".
  std::string lease(const CardState& card) {
    if (!folder_) return "";
    LeaseFolder& folder = *folder_;
    std::string problem = folder.why_locked();
    folder.exclusively([&] {
      const Situation now = situation();
      problem = obstacles(now, demand_).contains(card.uuid()) ? "another job has just taken " + card.gpu.id
                                                              : why_capped(now, geteuid(), {&card});
      if (problem.empty()) lease_.emplace(folder.lease(card.uuid()));
    });
    return problem;
  }

  std::vector<CardState> cards_;
  Policy policy_ = read_policy();
  Demand demand_{.allow_busy = true, .inherited = inherited_tokens()};
  std::vector<std::string> free_, left_out_;
  std::optional<LeaseFolder> folder_;
  std::optional<Claim> lease_;
};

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

Transport choose_transport(Transport wanted, const CardState& own, const World& world) {
  if (const std::string sliced = world.first_problem(own.is_slice() ? "it has a MIG slice." : ""); !sliced.empty()) {
    if (wanted == Transport::automatic || wanted == Transport::staged) return Transport::staged;
    throw Refusal(sliced + " Slices reach others only through the host. Leave out --transport.", false);
  }
  const std::string no_nccl = world.first_problem(nccl_version() ? "" : "NCCL (libnccl.so.2) is not installed.");
  const std::string not_aware = world.first_problem(is_mpi_cuda_aware() ? "" : "this MPI is not CUDA-aware.");
  if (wanted == Transport::nccl && !no_nccl.empty())
    throw Refusal(no_nccl + " Install it, or leave out --transport.", false);
  if (wanted == Transport::cuda_mpi && !not_aware.empty()) throw Refusal(not_aware + " Leave out --transport.", false);
  if (wanted != Transport::automatic) return wanted;
  if (no_nccl.empty()) return Transport::nccl;
  send({.finding = missing_nccl_finding("MPI carried the data, which is usually slower")});
  // Before release 5, Open MPI says how it was built, and crashes if the transport in use cannot reach a card.
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
  return Transport::staged;
#else
  return not_aware.empty() ? Transport::cuda_mpi : Transport::staged;
#endif
}

}  // namespace

std::optional<Placement> place_on_gpu(const Job& job, const World& world) {
  const Nvml nvml;
  std::vector<CardState> cards = list_cards(nvml);
  sample_use(nvml, cards, 0);
  const auto cause = cards.empty() ? why_no_gpus(nvml.start_result()) : std::nullopt;
  std::string problem = cause ? cause->message + " " + cause->remedy : "";
  const std::vector<std::string> visible = cards.empty() ? std::vector<std::string>() : usable_uuids(cards, problem);
  world.require_none(problem, false);
  if (largest(static_cast<double>(visible.size())) == 0) return std::nullopt;

  world.require_none(unknown_card(cards, job.cluster.gpus, world.nodes == 1), true);
  static Allotment allotment(job, cards, visible);
  const CardState& own = allotment.take(world);
  Placement placement{
      nullptr, choose_transport(job.cluster.transport, own, world), {.gpu = own.gpu.name, .uuid = own.gpu.uuid}};
  if (placement.transport == Transport::nccl) placement.nccl = nccl_version();
  Probe probe{nvml.is_simulated()};
  for (const std::string& uuid : World::all_texts(own.uuid(), world.local)) {
    const auto seen = std::ranges::find(cards, uuid, &CardState::uuid);
    if (seen == cards.end() ||
        std::ranges::any_of(probe.gpus, [&](const ProbedGpu& listed) { return listed.gpu.id == seen->gpu.id; }))
      continue;
    const CardState& whole = seen->is_slice() ? *std::ranges::find(cards, seen->parent_uuid, &CardState::uuid) : *seen;
    reports::Gpu& gpu = probe.gpus.emplace_back(ProbedGpu{nvml.describe(whole.handle)}).gpu;
    gpu.id = seen->gpu.id;
    gpu.memory_bytes = seen->gpu.memory_bytes;
  }
  send({.probe = probe});

  // mpirun may tie a rank to one core, or to the far socket, and NCCL's threads need cores near the card.
  allow_all_cpus();
  const auto device = device_number_of(own, cards);
  world.require_none(
      device ? "" : "CUDA does not show " + own.title() + ". Give each rank its own CUDA_VISIBLE_DEVICES.", false);
  // Only a slice's card has sensors.
  const Target target{own.gpu.id, own.is_slice() ? own.parent_uuid : own.uuid(), own.uuid(), own.gpu.pci_address};
  auto card = std::make_unique<gpu::Card>(device.value_or(0), target);
  const auto node = numa_node_of(own.gpu.pci_address.value_or("none"));
  placement.member.binding = node && card->bind_to_numa_node() ? fmt::format("NUMA node {}", *node) : "none";
  const auto wanted =
      static_cast<double>(job.settings.bytes.value_or(by_mode(job.settings.mode, 8, 128, 512) * reports::kMiB));
  const double room =
      std::min(static_cast<double>(card->usable_memory()), static_cast<double>(available_memory()) / world.local_size);
  placement.backend = make_gpu_backend(std::move(card), placement.transport, agreed_capacity(wanted, room, 6), world);
  return placement;
}

}  // namespace bench::cluster
