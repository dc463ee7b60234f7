#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "planner/catalog/cost_settings.h"
#include "planner/catalog/money.h"
#include "planner/catalog/part.h"
#include "planner/catalog/region.h"
#include "planner/workload/rates.h"
#include "planner/workload/work.h"
#include "reports/support/finding.h"

namespace planner {

struct Build {
  std::vector<Part> parts;
  std::optional<Circuit> circuit;
  int free_slots_between = 0;
  /// What came up in reading it, such as names that the catalog lacks.
  std::vector<reports::Finding> findings;
};

enum class Use { kaggle, prototyping, research };
inline std::vector<std::string> names_of(Use /*tag*/) { return {"kaggle", "prototyping", "research"}; }

/// Everything about a build's use that is not a part.
struct Conditions {
  Circuit circuit;
  double room_c = 0;
  Work work = default_work();
  /// The user takes the chance on riser cables, so they no longer rank a build as unverified.
  bool accepts_risers = false;
  std::optional<Use> use;
  std::optional<double> min_vram_gb;
  /// In place of the size that is advised for the cards.
  std::optional<double> ram_gb;
  std::optional<double> budget;

  const Currency* currency = &us_dollar();
  double utilization = 1;
  double per_kwh = 0;
  double years = 0;
  Overheads overheads;
  Outlook outlook;
  Renting renting;
  /// At the wall, in place of the modelled draw.
  std::optional<double> busy_watts;
  std::optional<double> idle_watts;
  std::optional<MeasuredRates> measured;
};

inline Conditions with_budget(Conditions conditions, std::optional<double> budget) {
  conditions.budget = budget;
  return conditions;
}

struct Item {
  const Part* part = nullptr;
  int count = 1;

  const Part* operator->() const { return part; }
};
using Items = std::span<const Item>;

/// A build's parts by kind. It owns nothing, so that the search can try many of them cheaply.
struct Rig {
  std::array<Items, kKinds> by_kind;
  int free_slots_between = 0;
  /// A limit on every card, besides any of its own.
  std::optional<double> power_cap_w;

  Items& operator[](Kind kind) { return by_kind.at(static_cast<size_t>(kind)); }
  Items operator[](Kind kind) const { return by_kind.at(static_cast<size_t>(kind)); }

  /// The first part of the kind, or null.
  const Part* one(Kind kind) const { return (*this)[kind].empty() ? nullptr : (*this)[kind].front().part; }

  int count(Kind kind) const {
    int total = 0;
    for (const Item& item : (*this)[kind]) total += item.count;
    return total;
  }

  /// The sum of a fact over the kind. Unknown if there is no such part, or one of them lacks the fact.
  template <class T>
  std::optional<T> total(Kind kind, std::optional<T> Part::* fact) const {
    std::optional<T> sum;
    for (const Item& item : (*this)[kind]) {
      if (!(item.part->*fact)) return std::nullopt;
      sum = sum.value_or(0) + *(item.part->*fact) * item.count;
    }
    return sum;
  }

  bool has_case(CaseStyle style) const {
    return one(Kind::computer_case) != nullptr && one(Kind::computer_case)->style == style;
  }
};

/// The rig of a build, which must outlive it.
class BuildRig : public Rig {
 public:
  explicit BuildRig(const Build& build) {
    free_slots_between = build.free_slots_between;
    for (const Part& part : build.parts) items_.at(static_cast<size_t>(part.kind)).push_back({&part, part.count});
    for (size_t kind = 0; kind < kKinds; ++kind) by_kind.at(kind) = items_.at(kind);
  }
  BuildRig(const BuildRig&) = delete;
  BuildRig& operator=(const BuildRig&) = delete;

 private:
  std::array<std::vector<Item>, kKinds> items_;
};

}  // namespace planner
