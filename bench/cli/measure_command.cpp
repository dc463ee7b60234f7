#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "bench/cli/commands.h"
#include "bench/cli/history_folder.h"
#include "bench/cli/measuring.h"
#include "bench/runner/run.h"
#include "bench/system/process.h"
#include "reports/commands/notice.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;

/// Gives a user at a terminal time to stop it.
void announce(const std::string& hazard) {
  if (hazard.empty()) return;
  print_notice(hazard);
  if (isatty(STDERR_FILENO) == 0) return;
  write_all(STDERR_FILENO, "It starts in 5 s. Ctrl-C cancels.\n");
  sleep(5);
}

std::vector<Flag> own_flags(const Benchmark& benchmark) {
  std::vector<Flag> flags = benchmark.flags;
  flags.insert(flags.end(), benchmark.flags_shared_with_all.begin(), benchmark.flags_shared_with_all.end());
  return flags;
}

Settings settings_for(const Arguments& arguments, const std::vector<Benchmark>& chosen) {
  Settings settings = parse_settings(arguments);
  settings.brief = chosen.size() > 1 && settings.mode != Mode::thorough;
  for (const Benchmark& benchmark : chosen) {
    for (const Flag& flag : own_flags(benchmark)) {
      if (arguments.has(flag.name)) settings.arguments.flags[flag.name] = arguments.all(flag.name);
    }
    if (benchmark.check_flags != nullptr) benchmark.check_flags(settings);
  }
  return settings;
}

void require_a_device(const Request& request) {
  const bool gpus = request.devices.wants_gpus();
  const auto applies = [&](const Benchmark& benchmark) {
    return (benchmark.on_gpu() && gpus) || (!benchmark.host_device.empty() && request.devices.host);
  };
  if (std::ranges::any_of(request.benchmarks, applies)) return;
  throw InputError(fmt::format("--device: {} does not run on {}. Leave the flag out.", request.benchmarks.front().name,
                               gpus ? "a GPU" : "the CPU"));
}

Request parse_request(const Arguments& arguments, const std::vector<Benchmark>& chosen) {
  Request request{.benchmarks = chosen,
                  .devices = parse_devices(arguments),
                  .settings = settings_for(arguments, chosen),
                  .directory = arguments.get("--dir"),
                  .file = arguments.get("--file"),
                  .label = parse_label(arguments),
                  .repeats = parse_count(arguments.get("--repeat").value_or("1"), "--repeat", 1, 100)};
  require_a_device(request);
  std::error_code ignored;
  if (std::filesystem::equivalent(request.file.value_or(""), arguments.get("--output").value_or(""), ignored)) {
    throw InputError("--output: it names the same file as --file, which would be lost. Give another name.");
  }
  return request;
}

Exit measure(const Arguments& arguments, const std::vector<Benchmark>& chosen) {
  const bool to_terminal = isatty(STDOUT_FILENO) != 0 && !arguments.has("--output");
  const Output output = arguments.output(to_terminal ? Format::text : Format::json);
  const Request request = parse_request(arguments, chosen);
  prepare_history(arguments);
  for (const Benchmark& benchmark : chosen) {
    if (benchmark.hazard != nullptr) announce(benchmark.hazard(request.settings));
  }
  return write_report(run(request, [&output](const Report& so_far) { write_partial_report(so_far, output); }), output,
                      arguments);
}

Exit measure_all(const Arguments& arguments) {
  const Mode mode = parse_settings(arguments).mode;
  std::vector<Benchmark> chosen = benchmarks();
  std::erase_if(chosen, [mode](const Benchmark& benchmark) {
    return benchmark.runs_only_by_name() || mode < benchmark.in_all_from;
  });
  return measure(arguments, chosen);
}

std::vector<Flag> measuring_flags(bool can_repeat) {
  std::vector<Flag> flags{
      {"--quick", "", "End within 30 s, with fewer cases and samples"},
      {"--thorough", "", "More cases and longer samples"},
      with_choices(
          {"--device", "LIST", "cpu, gpu, nvidia-smi indices or UUIDs; a named card is measured even if busy", true},
          {"cpu", "gpu"}),
      {"--dir", "PATH", "Where the disk is tested (default: the current folder)"},
      {"--timeout", "SECONDS", "End any one benchmark on one device after this long"},
      {"--label", "NAME", "The machine's name in the report (default: its hardware)"},
      {"--identify", "", "Record the host name, the tested folder and serial numbers"},
      save_flag()};
  if (can_repeat)
    flags.push_back({"--repeat", "N", "Run it all N times, with each run as a sample; 6 or more show how runs differ"});
  return flags;
}

Command all_command() {
  std::vector<Flag> flags = measuring_flags(true);
  std::vector<std::string> left_out;
  for (const Benchmark& benchmark : benchmarks()) {
    if (benchmark.runs_only_by_name()) left_out.push_back(benchmark.name);
    for (const Flag& flag : benchmark.flags_shared_with_all) {
      if (std::ranges::count(flags, flag.name, &Flag::name) == 0) flags.push_back(flag);
    }
  }
  return {.name = "all",
          .help = fmt::format("Run the benchmarks, and give a verdict (not {})", join(left_out)),
          .examples = "  gpubench all > report.json\n  gpubench all --quick --device 0,1 --dir /data",
          .flags = flags,
          .run = measure_all,
          .has_metrics = true};
}

Command command_of(const Benchmark& benchmark) {
  std::vector<Flag> flags = measuring_flags(!benchmark.runs_only_by_name());
  std::ranges::move(own_flags(benchmark), std::back_inserter(flags));
  std::string examples = benchmark.examples;
  if (examples.empty())
    examples = fmt::format("  gpubench {0} --quick\n  gpubench {0} --output {0}.json", benchmark.name);
  return {.name = benchmark.name,
          .help = benchmark.description,
          .examples = examples,
          .flags = flags,
          .run = [&benchmark](const Arguments& arguments) { return measure(arguments, {benchmark}); },
          .has_metrics = true};
}

}  // namespace

std::vector<Command> measure_commands() {
  std::vector<Command> commands{all_command()};
  for (const Benchmark& benchmark : benchmarks()) commands.push_back(command_of(benchmark));
  return commands;
}

}  // namespace bench
