#include "planner/search/relaxations.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "planner/search/variants.h"
#include "planner/workload/prediction.h"
#include "reports/support/units.h"

namespace planner {
namespace {

/// Circuits that can be installed where this one is. Some may be no stronger than it.
std::vector<Circuit> circuits_to_try(const Circuit& circuit) {
  const int volts = circuit.volts;
  if (volts >= 220 && volts <= 230) return {{volts, 16}, {volts, 16, 2}, {volts, 16, 3}};
  return {{volts, 20}, {volts, circuit.amps, 2}, {240, 20}, {240, 30}, {240, 20, 2}};
}

class RelaxationList {
 public:
  RelaxationList(const Requirements& requirements, const OperatingConditions& conditions)
      : requirements_(requirements), conditions_(conditions) {}

  std::vector<Relaxation> build(const SearchSpace& space, const Catalog& catalog) {
    add_stronger_circuits();
    if (conditions_.ram_gb) add("ram_too_large", "the RAM size", "no --ram").conditions.ram_gb.reset();
    add_lower_min_vram(catalog);
    add_more_cards();
    add_other_engine();
    add_memory_savings(space);
    add_unpinned_parts();
    add_fewer_cards();
    add_any_chip();
    add_more_machines();
    return std::move(list_);
  }

 private:
  /// Adds a copy of the request, and returns it for the caller to loosen.
  Relaxation& add(const char* code, const std::string& constraint, const std::string& change) {
    return list_.emplace_back(Relaxation{.code = code,
                                         .constraint = constraint,
                                         .change = change,
                                         .requirements = requirements_,
                                         .conditions = conditions_});
  }

  void add_stronger_circuits() {
    const Circuit& current = conditions_.circuit;
    for (const Circuit& other : stronger_circuits(current)) {
      Relaxation& relaxed = add("circuit_overload", "the " + current.name() + " circuit", "--circuit " + other.name());
      relaxed.conditions.circuit = other;
    }
  }

  void add_lower_min_vram(const Catalog& catalog) {
    std::set<double, std::greater<>> smaller_sizes;
    for (const Part& part : catalog.parts) {
      const bool is_card_on_sale = part.kind == Kind::gpu && part.unit_price;
      if (is_card_on_sale && part.gb && part.gb < conditions_.min_vram_gb) smaller_sizes.insert(*part.gb);
    }
    for (const double gb : smaller_sizes) {
      Relaxation& relaxed =
          add("vram_insufficient", "the VRAM that you asked for", fmt::format("--min-vram {:g}G", gb));
      relaxed.conditions.min_vram_gb = gb;
    }
  }

  void add_more_cards() {
    const int already_tried = std::max(requirements_.gpus, requirements_.max_gpus);
    for (int gpus = already_tried + 1; gpus + requirements_.later_gpus <= kMaxCards; ++gpus)
      add("vram_insufficient", "the VRAM", fmt::format("--gpus {}", gpus)).requirements.gpus = gpus;
  }

  /// Whether offloading needs more host RAM than any option has.
  bool offload_exceeds_ram(const SearchSpace& space) const {
    if (!conditions_.workload.offload) return false;
    const double host_gb =
        footprint_of(conditions_.workload, Parallelism::sharded, requirements_.gpus).host / reports::kGiB;
    return std::ranges::none_of(space[Kind::ram], [host_gb](const Option& kits) { return kits.ram_gb >= host_gb; });
  }

  void add_memory_savings(const SearchSpace& space) {
    const char* code = "vram_insufficient";
    const char* constraint = "the VRAM";
    if (offload_exceeds_ram(space)) {
      code = "ram_too_small";
      constraint = "the host RAM for --offload";
    }
    for (const Variant& variant : memory_saving_variants(conditions_.workload))
      add(code, constraint, variant.flags).conditions.workload = variant.workload;
    for (const Variant& variant : offloading_variants(conditions_.workload))
      add(code, constraint, variant.flags).conditions.workload = variant.workload;
  }

  void add_other_engine() {
    const reports::GpuSpec* chip = requirements_.chip;
    const bool has_cuda = chip == nullptr || chip->vendor == reports::GpuVendor::nvidia;
    if (!has_cuda || !conditions_.workload.targets.limit_latency()) return;
    if (const auto variant = other_stack(conditions_.workload))
      add("target_missed", "the engine", variant->flags).conditions.workload = variant->workload;
  }

  void add_unpinned_parts() {
    for (size_t i = 0; i < requirements_.fixed.size(); ++i) {
      const Kind kind = requirements_.fixed[i].kind;
      if (kind == Kind::other || kind == Kind::storage) continue;
      Relaxation& relaxed = add("part_unsuitable", "the " + title_of(kind), "another " + title_of(kind));
      std::vector<Part>& fixed = relaxed.requirements.fixed;
      fixed.erase(fixed.begin() + static_cast<ptrdiff_t>(i));
      relaxed.unpinned = kind;
    }
  }

  void add_fewer_cards() {
    if (requirements_.later_gpus > 0)
      add("slots_insufficient", "the room for later cards", "no --room-for").requirements.later_gpus = 0;
    for (int gpus = requirements_.gpus - 1; gpus > 0; --gpus)
      add("too_many_gpus", "the number of cards", fmt::format("--gpus {}", gpus)).requirements.gpus = gpus;
  }

  void add_any_chip() {
    if (requirements_.chip == nullptr) return;
    Relaxation& relaxed = add("part_unsuitable", "the GPU", "another GPU");
    relaxed.requirements.chip = nullptr;
    relaxed.unpinned = Kind::gpu;
  }

  void add_more_machines() {
    const Workload& workload = conditions_.workload;
    if (!workload.targets.deadline_s) return;
    for (int nodes = 2 * workload.nodes; nodes <= kMaxNodes; nodes *= 2)
      add("target_missed", "the number of machines", fmt::format("--nodes {}", nodes)).conditions.workload.nodes =
          nodes;
  }

  const Requirements& requirements_;
  const OperatingConditions& conditions_;
  std::vector<Relaxation> list_;
};

}  // namespace

std::vector<Circuit> stronger_circuits(const Circuit& circuit) {
  std::vector<Circuit> circuits = circuits_to_try(circuit);
  std::erase_if(circuits, [&circuit](const Circuit& other) { return other.continuous_w() <= circuit.continuous_w(); });
  return circuits;
}

std::vector<Relaxation> relaxations(const SearchSpace& space, const Requirements& requirements,
                                    const OperatingConditions& conditions, const Catalog& catalog) {
  return RelaxationList(requirements, conditions).build(space, catalog);
}

}  // namespace planner
