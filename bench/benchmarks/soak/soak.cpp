#include "bench/benchmarks/benchmark.h"
#include "bench/benchmarks/soak/options.h"
#include "bench/benchmarks/soak/soak_plan.h"

namespace bench {

namespace gpu {
void soak(const Job& job);
}

namespace {

double duration(const Settings& settings, int cards) {
  const SoakOptions options = soak_options(settings);
  return SoakPlan{options.seconds, options.burst, cards}.total_seconds();
}

std::string hazard(const Settings& settings) {
  if (!soak_options(settings).burst) return "";
  return "--burst switches all cards on and off together. A weak PSU will cut the power, and unsaved work on this "
         "machine is then lost.";
}

}  // namespace

Benchmark describe_soak() {
  return {
      .name = "soak",
      .description = "Verified work on all cards together, for heat, throttling and errors",
      .gpus = GpuSchedule::simultaneous,
      .run_on_gpu = IN_CUDA_WORKER(gpu::soak),
      .in_all_from = std::nullopt,
      .flags = soak_flags(),
      .check_flags = [](const Settings& settings) { soak_options(settings); },
      .duration = duration,
      .hazard = hazard,
  };
}

}  // namespace bench
