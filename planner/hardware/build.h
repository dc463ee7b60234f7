#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "planner/catalog/cost_settings.h"
#include "planner/catalog/money.h"
#include "planner/catalog/part.h"
#include "planner/catalog/ram_speed.h"
#include "planner/catalog/region.h"
#include "planner/workload/rates.h"
#include "planner/workload/workload.h"
#include "reports/support/finding.h"

namespace planner {

/// What one line of a parts list was read as.
struct EchoedLine {
  size_t number = 0;
  std::string text;
  /// Its index in the build. Several lines may be one part.
  std::optional<size_t> part;
  int count = 1;
  /// For a line that is no part, such as "a total".
  std::string outcome;
};

/// A machine as a list of parts.
struct Build {
  std::vector<Part> parts;
  std::optional<Circuit> circuit;
  int free_slots_between = 0;
  /// Notes from reading the build, such as names that the catalog lacks.
  std::vector<reports::Finding> findings;
  /// Empty unless the build was read from a parts list.
  std::vector<EchoedLine> echo;
};

enum class UseCase { kaggle, prototyping, research };
inline std::vector<std::string> names_of(UseCase /*tag*/) { return {"kaggle", "prototyping", "research"}; }

/// Everything but the parts: where the machine runs, what it runs, what is required of it, and what things cost.
struct OperatingConditions {
  Circuit circuit;
  double room_c = 0;
  Workload workload = default_workload();
  /// The user accepts the risk of riser cables, so the rules do not report them as `unknown`.
  bool accepts_risers = false;
  std::optional<UseCase> use;
  std::optional<double> min_vram_gb;
  /// Overrides the recommended RAM size.
  std::optional<double> ram_gb;
  /// Overrides the bandwidth that follows from the RAM and the CPU.
  std::optional<RamSpeed> ram_speed;
  /// For all machines and their network, before tax.
  std::optional<double> budget;
  const Currency* currency = &us_dollar();
  double utilization = 1;
  double per_kwh = 0;
  double years = 0;
  Overheads overheads;
  ForecastSettings forecast;
  RentalSettings rental_settings;
  /// Power at the wall. These override the modelled draw.
  std::optional<double> busy_watts;
  std::optional<double> idle_watts;
  std::optional<MeasuredRates> measured;
};

inline OperatingConditions with_budget(OperatingConditions conditions, std::optional<double> budget) {
  conditions.budget = budget;
  return conditions;
}

/// A part and its quantity.
struct Item {
  const Part* part = nullptr;
  int count = 1;

  const Part* operator->() const { return part; }
};
using Items = std::span<const Item>;

/// A non-owning view of a build's parts, by kind. It is cheap to copy, so the search can try many combinations.
struct Hardware {
  std::array<Items, kKinds> by_kind;
  int free_slots_between = 0;
  /// A power cap for every card, in addition to a card's own.
  std::optional<double> power_cap_w;

  Items& operator[](Kind kind) { return by_kind.at(static_cast<size_t>(kind)); }
  Items operator[](Kind kind) const { return by_kind.at(static_cast<size_t>(kind)); }

  /// The first part of the kind, or null.
  const Part* one(Kind kind) const {
    const Items items = (*this)[kind];
    return items.empty() ? nullptr : items.front().part;
  }

  int count(Kind kind) const {
    int total = 0;
    for (const Item& item : (*this)[kind]) total += item.count;
    return total;
  }

  /// A spec of the first part of the kind. Empty if there is no such part, or it does not give the spec.
  template <class T>
  std::optional<T> spec_of(Kind kind, std::optional<T> Part::* spec) const {
    const Part* part = one(kind);
    if (part == nullptr) return std::nullopt;
    return part->*spec;
  }

  /// The sum of a spec over all parts of the kind. Empty if there is no such part, or one does not give the spec.
  template <class T>
  std::optional<T> total(Kind kind, std::optional<T> Part::* spec) const {
    std::optional<T> sum;
    for (const Item& item : (*this)[kind]) {
      if (!(item.part->*spec)) return std::nullopt;
      sum = sum.value_or(0) + *(item.part->*spec) * item.count;
    }
    return sum;
  }

  /// As `total`, but a part that does not give the spec counts as zero.
  template <class T>
  T known_total(Kind kind, std::optional<T> Part::* spec) const {
    T sum = 0;
    for (const Item& item : (*this)[kind]) sum += (item.part->*spec).value_or(0) * item.count;
    return sum;
  }

  bool has_case(CaseStyle style) const { return spec_of(Kind::computer_case, &Part::style) == style; }

  /// The motherboard's slots for GPUs. Empty if they are unknown.
  std::span<const PcieSlot> pcie_slots() const {
    const Part* board = one(Kind::motherboard);
    if (board == nullptr) return {};
    return board->pcie_slots;
  }
};

/// The view of a `Build`, which must outlive it.
class BuildHardware : public Hardware {
 public:
  explicit BuildHardware(const Build& build) {
    free_slots_between = build.free_slots_between;
    for (const Part& part : build.parts) items_.at(static_cast<size_t>(part.kind)).push_back({&part, part.count});
    for (size_t kind = 0; kind < kKinds; ++kind) by_kind.at(kind) = items_.at(kind);
  }
  BuildHardware(const BuildHardware&) = delete;
  BuildHardware& operator=(const BuildHardware&) = delete;

 private:
  std::array<std::vector<Item>, kKinds> items_;
};

}  // namespace planner
