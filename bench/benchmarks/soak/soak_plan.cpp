#include "bench/benchmarks/soak/soak_plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace bench {

double SoakPlan::rest_seconds() const {
  // A heat sink takes ten seconds to show a change, and the rests add no more than three tenths to the soak.
  const double rest = std::min(30.0, 0.15 * seconds / cards);
  if (burst || cards < 2 || rest < 10) return 0;
  return rest;
}

bool SoakPlan::is_resting(int card_index, double t_s) const {
  // The even cards go first, so that a card's neighbours have not just rested themselves.
  int order = card_index / 2;
  if (card_index % 2 != 0) order += (cards + 1) / 2;
  const double start = seconds + 2 * rest_seconds() * order;
  return t_s >= start && t_s < start + rest_seconds();
}

double SoakPlan::burst_seconds(double t_s) const {
  if (t_s < seconds / 3) return 1;
  if (t_s < 2 * seconds / 3) return 0.25;
  return 0.05;
}

std::string SoakPlan::stage_at(double t_s) const {
  if (burst) return fmt::format("bursts of {:g} s", burst_seconds(t_s));
  if (t_s < seconds || rest_seconds() == 0) return "steady load";
  return "steady load with rests in turn";
}

}  // namespace bench
