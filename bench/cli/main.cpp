#include "bench/benchmarks/host_tasks.h"
#include "bench/cli/commands.h"
#include "bench/worker/worker.h"

int main(int argc, char** argv) {
  namespace host = bench::host;
  if (argc == 3 && argv[1] == std::string_view("--worker")) {
    return bench::serve(argv[2], {{"gemm", host::gemm},
                                  {"memory", host::memory},
                                  {"disk", host::disk},
                                  {"probe", host::probe},
                                  {"hold", host::hold}});
  }
  std::vector<reports::Command> commands{{"", "Measures a deep-learning machine, judges it, and compares the reports.",
                                          "  gpubench all > report.json\n"
                                          "  gpubench check report.json --expect '4x RTX 4090'\n"
                                          "  gpubench soak > soak.json\n"
                                          "  gpubench compare before.json after.json\n"
                                          "  gpubench pick -n 2 --wait -- python train.py\n\n"
                                          "Exit status: 0 done, 1 a fault, 2 bad input, 3 could not be tested."}};
  for (const auto& group : {bench::measure_commands(),
                            bench::report_commands(),
                            {bench::cluster_command(), bench::status_command(), bench::pick_command()}})
    commands.insert(commands.end(), group.begin(), group.end());
  return reports::run_program("gpubench", commands, argc, argv);
}
