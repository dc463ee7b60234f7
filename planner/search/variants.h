#pragma once

#include <string>
#include <vector>

#include "planner/workload/work.h"

namespace planner {

/// The work with one setting changed.
struct Variant {
  std::string what;
  std::string flags;
  Work work;
  bool trades_quality = false;
};

/// Those that need less memory, from the mildest on. Of the precisions, a later one is always smaller.
std::vector<Variant> lighter_variants(const Work& work);

/// The work spread over so many cards in each way other than `current`.
std::vector<Variant> other_splits(const Work& work, Parallel current, int cards);

/// Whether two variants set the same flag, so that the milder one is enough.
bool set_same_flag(const std::string& flags, const std::string& other);

}  // namespace planner
