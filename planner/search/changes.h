#pragma once

#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/search/variants.h"
#include "planner/workload/estimate.h"

// Each change that is named has been run through the model.
namespace planner {

/// The work, the machine, and what can be bought.
struct Situation {
  const Work& work;
  const Estimate& estimate;
  /// The card that the machine has most of.
  const Part& card;
  const Catalog& catalog;
};

/// Nothing if the work does not fit after the change.
std::optional<Change> try_change(const Variant& variant, const Setup& setup, std::optional<double> price = 0);

/// The setup with other cards in the same machine.
Setup with_cards(const Setup& setup, const Part& card, int count);

/// The catalog's cheapest card of each chip that is sold new, the cheapest first.
std::vector<const Part*> cards_on_offer(const Catalog& catalog);

std::vector<Change> ways_to_fit(const Situation& now);

/// Free changes first, by their gain; then the others by their price.
std::vector<Change> speedups(const Situation& now);

}  // namespace planner
