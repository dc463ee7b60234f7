#pragma once

#include "bench/runner/schedule.h"

namespace bench {

/// Runs a multi-GPU benchmark on those of the stage's cards that have no fault in the report so far.
std::vector<Outcome> run_between_cards(const Stage& stage, const Settings& settings, const reports::Report& so_far,
                                       Supervisor& supervisor);

}  // namespace bench
