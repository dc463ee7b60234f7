#pragma once

#include "bench/cluster/backend.h"
#include "bench/cuda/card.h"

namespace bench::cluster {

/// `transport` is nccl, cuda_mpi or staged. Every rank must call it.
std::unique_ptr<Backend> make_gpu_backend(std::unique_ptr<gpu::Card> card, Transport transport, size_t floats,
                                          const World& world);

}  // namespace bench::cluster
