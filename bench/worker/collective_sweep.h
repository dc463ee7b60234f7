#pragma once

#include <vector>

#include "bench/worker/job.h"
#include "kernels/common/collective.h"

// What NCCL's and MPI's collectives share.
namespace bench {

/// Each collective over sizes from a few bytes to `most_bytes`, rounded so that every rank has an equal part.
std::vector<kernels::CollectiveOp> collective_sweep(size_t most_bytes, size_t ranks, Mode mode);

/// A result without its figure.
reports::Result case_of(const kernels::CollectiveOp& exchange, const std::string& device, const std::string& backend,
                        int nodes);

/// What its bus bandwidth counts.
double bus_bytes(const kernels::CollectiveOp& exchange);

reports::Finding missing_nccl_finding(const std::string& consequence);
reports::Finding failed_nccl_finding(const std::string& reason);

}  // namespace bench
