#pragma once

#include <optional>

#include "bench/cluster/backend.h"

namespace bench::cluster {

/// Gives this rank a GPU and a transport. Nothing if no rank has a GPU. Every rank must call it. Throws StartupError.
/// The build decides between rank_placement.cpp and rank_placement_no_cuda.cpp.
std::optional<Placement> place_on_gpu(const Job& job, const World& world);

}  // namespace bench::cluster
