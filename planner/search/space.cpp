#include "planner/search/space.h"

#include <cmath>

#include "planner/hardware/power.h"
#include "planner/hardware/rules.h"
#include "planner/hardware/slots.h"

namespace planner {

Option make_option(std::vector<Item> items, std::vector<Item> extras) {
  Option option{std::move(items), std::move(extras)};
  for (const auto* list : {&option.items, &option.extras}) {
    for (const Item& item : *list) {
      if (!item->owned) option.price += item->unit_price.value_or(0) * item.count;
    }
  }
  return option;
}

bool is_valid_for(const Option& option, int cards, double recommended_ram_gb) {
  if (option.ram_gb && *option.ram_gb < recommended_ram_gb) return false;
  return cards == 0 || (cards >= option.min_cards && cards <= option.max_cards);
}

bool is_rated_below(const Option& psus, double load) {
  double rating = psus.items.empty() ? INFINITY : 0;
  for (const Item& psu : psus.items) rating += psu->watts.value_or(INFINITY) * psu.count;
  return rating < load;
}

bool may_fit_socket(Items cpu, Items board) {
  if (cpu.empty() || board.empty() || !cpu.front()->socket || !board.front()->socket) return true;
  return same_standard(*cpu.front()->socket, *board.front()->socket);
}

double lowest_cpu_price(const Option& board, const SearchSpace& space) {
  for (const Option& cpu : space[Kind::cpu]) {
    if (may_fit_socket(cpu.items, board.items)) return cpu.price;
  }
  return INFINITY;
}

std::vector<Item> cards_for_today(Items all_cards, int later_gpus) {
  std::vector<Item> cards(all_cards.begin(), all_cards.end());
  cards.back().count -= later_gpus;
  if (cards.back().count <= 0) cards.pop_back();
  return cards;
}

void apply_power_cap(Hardware& hardware, const Circuit& circuit) {
  hardware.power_cap_w.reset();
  if (power_of(hardware, circuit).overloads_circuit) hardware.power_cap_w = cap_for_circuit(hardware, circuit);
}

bool is_compatible(const Option& option, const Hardware& hardware, const OperatingConditions& conditions) {
  return is_valid_for(option, hardware.count(Kind::gpu), ram_advice(hardware, conditions).recommended_gb);
}

void set_spacing_and_power_cap(Hardware& hardware, const OperatingConditions& conditions) {
  hardware.free_slots_between = best_gap(hardware);
  apply_power_cap(hardware, conditions.circuit);
}

Build build_of(const Hardware& hardware) {
  Build build{.free_slots_between = hardware.free_slots_between};
  for (const Items items : hardware.by_kind) {
    for (const Item& item : items) {
      Part& part = build.parts.emplace_back(*item.part);
      part.count = item.count;
      if (part.kind == Kind::gpu && hardware.power_cap_w && *hardware.power_cap_w < card_watts(part, std::nullopt))
        part.power_cap_w = hardware.power_cap_w;
    }
  }
  return build;
}

}  // namespace planner
