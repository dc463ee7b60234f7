#pragma once

#include "bench/runner/schedule.h"

namespace bench {

/// Runs p2p or allreduce on those of the stage's cards in which the report shows no fault so far.
std::vector<Outcome> run_between_cards(const Stage& stage, const Settings& settings, const reports::Report& so_far,
                                       Supervisor& supervisor);

}  // namespace bench
