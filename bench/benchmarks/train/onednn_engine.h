#pragma once

#include <memory>
#include <string>

#include "bench/benchmarks/train/engine.h"

namespace bench::train {

/// The host engine with oneDNN's convolutions.
std::unique_ptr<Engine> make_onednn_engine();

std::string onednn_version();

}  // namespace bench::train
