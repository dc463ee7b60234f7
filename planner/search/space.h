#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "planner/hardware/build.h"

// The choices of parts that a search picks from.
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

  /// This many of each option's cards are to be bought later. The workload must fit and meet its targets without them.
  int later_gpus = 0;

  std::vector<Option>& operator[](Kind kind) { return options.at(static_cast<size_t>(kind)); }
  const std::vector<Option>& operator[](Kind kind) const { return options.at(static_cast<size_t>(kind)); }
};

/// Whether the option suits this many cards and reaches their RAM size. With no cards, any number will do.
bool is_valid_for(const Option& option, int cards, double recommended_ram_gb);
/// Whether these PSUs cannot give the load. The rules find that too, but only after the slow search for a power cap.
bool is_rated_below(const Option& psus, double load);
/// True if a socket is unknown.
bool may_fit_socket(Items cpu, Items board);
/// Of the CPUs that may fit the board's socket. Infinite if none does.
double lowest_cpu_price(const Option& board, const SearchSpace& space);
std::vector<Item> cards_for_today(Items all_cards, int later_gpus);
/// Caps the cards if they would overload the circuit.
void apply_power_cap(Hardware& hardware, const Circuit& circuit);
/// Whether the option is valid for the cards already chosen.
bool is_compatible(const Option& option, const Hardware& hardware, const OperatingConditions& conditions);

/// Sets the spacing between cards and the power cap that the search would give this choice of parts.
void set_spacing_and_power_cap(Hardware& hardware, const OperatingConditions& conditions);

Build build_of(const Hardware& hardware);

}  // namespace planner
