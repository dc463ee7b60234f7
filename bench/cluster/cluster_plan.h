#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "bench/worker/job.h"

// The calculations behind a cluster run that make no MPI call.
namespace bench {

/// The number of rounds of a round-robin schedule, in which every pair of members meets once.
int rounds_for(int members);
/// Nothing if the member sits the round out.
std::optional<int> partner_in_round(int member, int members, int round);

/// Splits `total` into whole shares, such that the last rank to finish does so as early as possible.
std::vector<int64_t> proportional_split(int64_t total, std::span<const double> speeds);

/// How long a rank may go without progress, in seconds: while MPI, CUDA and NCCL start, and from then on.
double starting_deadline(const Job& job);
double running_deadline(const Job& job);

}  // namespace bench
