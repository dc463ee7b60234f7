#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "planner/hardware/build.h"
#include "planner/hardware/rules.h"

namespace planner {

/// One way to fill a kind, such as four of a card or two of a PSU. Empty leaves the kind out.
struct Option {
  std::vector<Item> items;
  /// Parts of the kind `other` that come with it: an open frame's risers.
  std::vector<Item> extras;
  /// Owned and unpriced parts count as nothing.
  double price = 0;
  /// The part of the price that is for cards to be bought later.
  double deferred = 0;
  /// RAM that the search chose, which must then reach the advised size.
  std::optional<double> ram_gb;
  /// The numbers of cards that it goes with.
  int least_cards = 0;
  int most_cards = std::numeric_limits<int>::max();
};

Option make_option(std::vector<Item> items, std::vector<Item> extras = {});

struct Space {
  /// By kind, each the cheapest first. The options of a case carry all parts of the kind `other`.
  std::array<std::vector<Option>, kKinds> options;

  std::vector<Option>& operator[](Kind kind) { return options.at(static_cast<size_t>(kind)); }
  const std::vector<Option>& operator[](Kind kind) const { return options.at(static_cast<size_t>(kind)); }
};

/// The order in which kinds are chosen. Those that rule out most come first.
inline constexpr std::array kSearchOrder{Kind::gpu, Kind::storage, Kind::computer_case, Kind::motherboard,
                                         Kind::cpu, Kind::ram,     Kind::cooler,        Kind::psu};

struct Goal {
  /// The lowest price, and not the most work for the total cost.
  bool cheapest = false;
  /// Answers up to this one count as a pass when builds are ranked.
  Answer tolerated = Answer::pass;
  std::optional<double> most_price;
  std::optional<double> least_throughput;
};

struct Candidate {
  /// Points into the space.
  Rig rig;
  /// The worst answer of any rule. A better one outranks any score.
  Answer answer = Answer::pass;
  double price = 0;
  double throughput = 0;
  /// Work for the total cost.
  double value = 0;
  /// What the goal ranks by.
  double score = 0;
};

/// The best feasible build in the space. Exact: it skips only what a bound proves to be no better.
std::optional<Candidate> search(const Space& space, const Conditions& conditions, const Goal& goal);

/// Whether the option may be chosen for these cards.
bool suits(const Option& option, const Rig& rig, const Conditions& conditions);

/// Sets the gap and any power cap that the search would give this choice of parts.
void complete_rig(Rig& rig, const Conditions& conditions);

Build build_of(const Rig& rig);

}  // namespace planner
