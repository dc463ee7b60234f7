#include "bench/benchmarks/benchmark.h"
#include "bench/benchmarks/disk/options.h"

namespace bench {

namespace host {
void disk(const Job& job);
}

Benchmark describe_disk() {
  return {
      .name = "disk",
      .description = "Sequential and random reads that bypass the cache",
      .host_device = "disk",
      .run_on_host = host::disk,
      .seconds = 13,
      .input = InputFile::scratch,
      .flags = {{"--size", "SIZE", "Size of the scratch file (default: up to 2G)"}},
      .flags_shared_with_all = {io_engine_flag()},
      .check_flags = [](const Settings& settings) { io_engine_of(settings); },
  };
}

}  // namespace bench
