#include "bench/benchmarks/soak/soak_plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace bench {

double SoakPlan::rest_seconds() const {
  // A heat sink takes ten seconds to show a change, and the rests add no more than three tenths to the soak.
  const double rest = std::min(30.0, 0.15 * seconds / cards);
  return burst || cards < 2 || rest < 10 ? 0 : rest;
}

double SoakPlan::rest_start(int place) const {
  // The even places go first, so that a card's neighbours have not just rested themselves.
  const int turn = place / 2 + (place % 2 == 0 ? 0 : (cards + 1) / 2);
  return seconds + 2 * rest_seconds() * turn;
}

double SoakPlan::burst_seconds(double t_s) const { return t_s < seconds / 3 ? 1 : t_s < 2 * seconds / 3 ? 0.25 : 0.05; }

std::string SoakPlan::stage_at(double t_s) const {
  if (burst) return fmt::format("bursts of {:g} s", burst_seconds(t_s));
  return t_s < seconds || rest_seconds() == 0 ? "steady load" : "steady load with rests in turn";
}

}  // namespace bench
