#pragma once

#include <string>
#include <vector>

#include "planner/workload/prediction.h"
#include "reports/cli/command_line.h"

namespace planner {

/// The flag under which a saved plan keeps the config.json of a model that is not in the catalog.
inline constexpr const char* kSavedConfig = "--model-config";

std::vector<reports::Flag> work_flags();

/// Whether any flag chooses the model, the task or their settings.
bool specifies_workload(const reports::Arguments& arguments);

bool asks_for_scaling(const reports::Arguments& arguments, const Workload& workload);

/// Throws InputError.
Workload read_work(const reports::Arguments& arguments);

/// `--context` and `--kv-precision` alone, for a command that takes no model. They throw InputError.
std::optional<int> read_context(const reports::Arguments& arguments);
KvPrecision read_kv_precision(const reports::Arguments& arguments);

/// Throws InputError if the workload's kind of parallelism cannot use this many GPUs.
void check_parallelism(const Workload& workload, int gpus);

}  // namespace planner
