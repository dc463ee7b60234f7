#pragma once

#include <string>
#include <vector>

#include "planner/workload/workload.h"

namespace planner {

/// The workload with one setting changed.
struct Variant {
  std::string what;
  std::string flags;
  Workload workload;
  bool trades_quality = false;
};

/// Variants that need less VRAM, the least intrusive first. Precisions go from more bits to fewer.
std::vector<Variant> memory_saving_variants(const Workload& workload);

/// A language model's inference with a part in host RAM.
std::vector<Variant> offloading_variants(const Workload& workload);

/// The same work on the other common stack: torchtune for training a language model, or vLLM in place of a llama.cpp
/// that the user did not ask for, because vLLM can make several cards work on one token.
std::optional<Variant> other_stack(const Workload& workload);

/// One variant for each kind of parallelism, other than `current`, that works on this many cards.
std::vector<Variant> other_parallelisms(const Workload& workload, Parallelism current, int cards);

/// Whether two variants set the same flag. Only the less intrusive one is then worth listing.
bool set_same_flag(const std::string& flags, const std::string& other);

}  // namespace planner
