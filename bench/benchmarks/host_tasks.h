#pragma once

#include "bench/worker/job.h"

// The tasks that gpubench runs in a copy of itself.
namespace bench::host {

void gemm(const Job& job);
void memory(const Job& job);
void disk(const Job& job);

/// Lists the cards through NVML, which can hang when one of them is sick.
void probe(const Job& job);

/// Holds every card open, idle, until it is killed.
void hold(const Job& job);

}  // namespace bench::host
