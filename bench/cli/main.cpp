#include <string_view>

#include "bench/benchmarks/benchmark.h"
#include "bench/cli/commands.h"
#include "bench/runner/probe.h"
#include "reports/commands/report_commands.h"

namespace bench {
namespace {

void run_task(const Job& job) {
  if (job.task == kProbeTask) return host::probe(job);
  if (job.task == kHealthTask) return host::read_health(job);
  if (job.task == kHoldTask) return host::hold(job);
  benchmark_of(job).run_on_host(job);
}

std::vector<reports::Command> all_commands() {
  std::vector<reports::Command> commands{{"", "Measures a deep-learning machine, judges it, and compares the reports.",
                                          "  gpubench all > report.json\n"
                                          "  gpubench check report.json --expect '4x RTX 4090'\n"
                                          "  gpubench llm --model Qwen3-8B-Q4_K_M.gguf\n"
                                          "  gpubench soak > soak.json\n"
                                          "  gpubench health\n"
                                          "  gpubench compare before.json after.json\n"
                                          "  gpubench pick -n 2 --wait -- python train.py\n\n"
                                          "Exit status: 0 done, 1 a fault, 2 bad input, 3 could not be tested."}};
  for (const auto& group : {measure_commands(),
                            {list_command()},
                            reports::report_commands(),
                            {health_command(), history_command(), cluster_command(), status_command(), pick_command()}})
    commands.insert(commands.end(), group.begin(), group.end());
  return commands;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (argc == 3 && argv[1] == std::string_view("--worker")) return bench::serve(argv[2], bench::run_task);
  return reports::run_program("gpubench", bench::all_commands(), argc, argv);
}
