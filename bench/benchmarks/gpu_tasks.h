#pragma once

#include "bench/worker/job.h"

// The tasks of gpubench-cuda. A job's targets are CUDA devices 0, 1 and so on.
namespace bench::gpu {

void gemm(const Job& job);
void memory(const Job& job);
void launch(const Job& job);
/// One target: the sweep. Several: copies on all of them at once.
void pcie(const Job& job);
void load(const Job& job);
void soak(const Job& job);
void memtest(const Job& job);
/// Takes the pairs in turn, and ends after one that fails.
void p2p(const Job& job);
void allreduce(const Job& job);
void train_on_card(const Job& job);
void feed_card(const Job& job);

}  // namespace bench::gpu
