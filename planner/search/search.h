#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "planner/hardware/build.h"
#include "planner/hardware/rules.h"

namespace planner {

/// One choice for a kind of part, such as four of one card or two of one PSU. An empty option leaves the kind out.
struct Option {
  std::vector<Item> items;
  /// Parts of the kind `other` that come with it, such as an open frame's risers.
  std::vector<Item> extras;
  /// Owned and unpriced parts count as zero.
  double price = 0;
  /// The part of the price that is for cards to be bought later.
  double deferred_price = 0;
  /// Set for RAM from the catalog, which must reach the recommended size. RAM that the user chose need not.
  std::optional<double> ram_gb;
  /// The range of GPU counts that it is valid for.
  int min_cards = 0;
  int max_cards = std::numeric_limits<int>::max();
};

Option make_option(std::vector<Item> items, std::vector<Item> extras = {});

struct SearchSpace {
  /// For each kind, sorted by price. All parts of the kind `other` are in the `extras` of the case's options.
  std::array<std::vector<Option>, kKinds> options;

  std::vector<Option>& operator[](Kind kind) { return options.at(static_cast<size_t>(kind)); }
  const std::vector<Option>& operator[](Kind kind) const { return options.at(static_cast<size_t>(kind)); }
};

/// The order in which kinds are chosen. Those that prune the most come first.
inline constexpr std::array kSearchOrder{Kind::gpu, Kind::storage, Kind::computer_case, Kind::motherboard,
                                         Kind::cpu, Kind::ram,     Kind::cooler,        Kind::psu};

struct Goal {
  /// Minimise the price, instead of maximising throughput per total cost.
  bool cheapest = false;
  /// When builds are ranked, rule answers no worse than this count as a pass.
  RuleStatus tolerated = RuleStatus::pass;
  std::optional<double> max_price;
  std::optional<double> min_throughput;
};

struct Candidate {
  /// Points into the space.
  Hardware hardware;
  /// The worst answer of any rule. A build with a better answer wins whatever its score.
  RuleStatus status = RuleStatus::pass;
  double price = 0;
  double throughput = 0;
  /// Throughput per total cost of ownership.
  double value = 0;
  /// `value`, or minus the price if the goal is the cheapest build. Higher is better.
  double score = 0;
};

/// The best feasible build in the space. The result is exact: only builds that cannot win are pruned.
std::optional<Candidate> search(const SearchSpace& space, const OperatingConditions& conditions, const Goal& goal);

/// Whether the option is valid for the cards already chosen.
bool is_compatible(const Option& option, const Hardware& hardware, const OperatingConditions& conditions);

/// Sets the spacing between cards and the power cap that the search would give this choice of parts.
void set_spacing_and_power_cap(Hardware& hardware, const OperatingConditions& conditions);

Build build_of(const Hardware& hardware);

}  // namespace planner
