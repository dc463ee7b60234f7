#pragma once

#include <string>
#include <vector>

#include "bench/worker/job.h"

namespace bench {

enum class IoEngine { automatic, io_uring, pread };
inline std::vector<std::string> names_of(IoEngine /*tag*/) { return {"auto", "io_uring", "pread"}; }

reports::Flag io_engine_flag();

/// Throws InputError.
IoEngine io_engine_of(const Settings& settings);

}  // namespace bench
