#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "bench/cli/commands.h"
#include "bench/cli/measuring.h"
#include "bench/runner/run.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;

void parse_soak(const Arguments& arguments, Request& request) {
  constexpr double kMaxLength = 7 * 24 * 3600;
  // Starting CUDA, and the rests at the end, come on top of a soak's duration.
  constexpr double kShareOfTimeout = 0.6;
  Settings& settings = request.settings;
  settings.burst = arguments.has("--burst");
  const double most =
      std::min(request.timeout.value_or(INFINITY) * kShareOfTimeout, settings.mode == Mode::quick ? 15 : kMaxLength);
  settings.soak_seconds = std::min(most, settings.mode == Mode::thorough ? 3600.0 : 600.0);
  if (const auto text = arguments.get("--duration")) {
    settings.soak_seconds = parse_seconds(*text, "--duration");
    if (settings.soak_seconds < 1 || settings.soak_seconds > most) {
      throw InputError(
          fmt::format("--duration: cannot use {}. Give from 1 s to {}.", in_quotes(*text),
                      most == kMaxLength ? "168h" : format_short(most) + " s, or leave out --quick and --timeout"));
    }
  }
  if (const auto text = arguments.get("--max-temp")) {
    std::string degrees = lower(trim(*text));
    for (const std::string_view unit : {"c", "°"}) {
      if (degrees.ends_with(unit)) degrees.resize(degrees.size() - unit.size());
    }
    settings.max_temperature_c = parse_number(degrees, "--max-temp", 30, 100);
  }
}

void announce_bursts() {
  write_all(STDERR_FILENO,
            "gpubench: --burst switches all cards on and off together. A weak PSU will cut the power, and unsaved work "
            "on this machine is then lost.\n");
  if (isatty(STDERR_FILENO) == 0) return;
  write_all(STDERR_FILENO, "It starts in 5 s. Ctrl-C cancels.\n");
  sleep(5);
}

Request parse_request(const Arguments& arguments, const std::vector<Benchmark>& chosen) {
  Request request{chosen,
                  parse_devices(arguments),
                  parse_settings(arguments),
                  parse_timeout(arguments),
                  arguments.get("--dir"),
                  arguments.get("--file"),
                  parse_label(arguments)};
  request.settings.brief = chosen.size() > 1 && request.settings.mode != Mode::thorough;
  request.repeats = parse_count(arguments.get("--repeat").value_or("1"), "--repeat", 1, 100);
  if (chosen.front().name == "soak") parse_soak(arguments, request);
  const bool gpus = request.devices.all_gpus || !request.devices.named.empty();
  const auto applies = [&](const Benchmark& b) {
    return (b.on_gpu() && gpus) || (!b.host_device.empty() && request.devices.host);
  };
  if (std::ranges::none_of(chosen, applies)) {
    throw InputError(fmt::format("--device: {} does not run on {}. Leave the flag out.", chosen.front().name,
                                 gpus ? "a GPU" : "the CPU"));
  }
  std::error_code ignored;
  if (std::filesystem::equivalent(request.file.value_or(""), arguments.get("--output").value_or(""), ignored)) {
    throw InputError("--output: it names the same file as --file, which would be lost. Give another name.");
  }
  return request;
}

Exit measure(const Arguments& arguments, const std::vector<Benchmark>& chosen) {
  const bool on_terminal = isatty(STDOUT_FILENO) != 0;
  const Output output = arguments.output(on_terminal && !arguments.has("--output") ? Format::text : Format::json);
  const Request request = parse_request(arguments, chosen);
  if (request.settings.burst) announce_bursts();
  return deliver(run(request, [&output](const Report& so_far) { rescue(so_far, output); }), output, arguments);
}

std::vector<Flag> flags_for(const std::string& command) {
  std::vector<Flag> flags{
      {"--quick", "", "End within 30 s, with fewer cases and samples"},
      {"--thorough", "", "More cases and longer samples"},
      with_choices(
          {"--device", "LIST", "cpu, gpu, nvidia-smi indices or UUIDs; a named card is measured even if busy", true},
          {"cpu", "gpu"}),
      {"--dir", "PATH", "Where the disk is tested (default: the current folder)"},
      {"--timeout", "SECONDS", "End any one benchmark on one device after this long"},
      {"--label", "NAME", "The machine's name in the report (default: its hardware)"},
      {"--identify", "", "Record the host name, the tested folder and serial numbers"}};
  const auto add = [&](const std::vector<std::string>& commands, const Flag& flag) {
    if (std::ranges::find(commands, command) != commands.end()) flags.push_back(flag);
  };
  if (const Benchmark* benchmark = find_benchmark(command); benchmark == nullptr || !benchmark->on_request)
    flags.push_back({"--repeat", "N", "Run it all N times, with each run as a sample; 6 or more show how runs differ"});
  add({"all", "gemm"},
      with_choices({"--dtype", "LIST", "Of fp64, fp32, tf32, fp16, bf16, fp8, mxfp8, fp4 and int8", true}, kDtypes));
  add({"all", "gemm"}, {"--shape", "LIST", "N or MxNxK, in multiples of 16", true});
  add({"memory"}, {"--size", "SIZE", "Of each of the three arrays (default: 512M, and up to 4G on a large card)"});
  add({"pcie"}, {"--size", "SIZE", "Of the largest copy (default: 64M)"});
  add({"p2p"}, {"--size", "SIZE", "Of each copy (default: 64M)"});
  add({"allreduce"}, {"--size", "SIZE", "Of the largest exchange (default: 128M)"});
  add({"disk", "load"}, {"--size", "SIZE", "Of the scratch file (default: up to 2G)"});
  add({"train", "pipeline"}, {"--model", "LIST", "resnet50 or resnet152", true});
  add({"train", "pipeline"},
      {"--precision", "LIST", "Of fp32, tf32, fp16 and bf16; the last two are mixed precision", true});
  add({"train", "pipeline"}, {"--batch", "N", "Images in a step (default: 64; 16 for training on the CPU)"});
  add({"pipeline"}, {"--images", "FOLDER", "Your own JPEG files, which are only read (default: generated ones)"});
  add({"pipeline"}, {"--step-ms", "MS", "A pause of this length stands in for your own model's step"});
  add({"pipeline"},
      {"--workers", "LIST", "Numbers of loading threads (default: 1, 2, 4 and so on, up to the cores)", true});
  add({"pipeline"}, {"--cached", "", "Leave the files in the page cache, as for a data set that fits in RAM"});
  add({"memtest"}, {"--size", "SIZE", "Test no more than this (default: nearly all that is free)"});
  add({"soak"}, {"--duration", "TIME", "Such as 30m (default: 10m; 15s with --quick, 1h with --thorough)"});
  add({"soak"}, {"--burst", "", "Load all cards in synchronised bursts. A weak PSU will cut the power"});
  add({"soak"},
      {"--max-temp", "C", "Stop all cards when one is this hot (default: 95, or the card's own limit if lower)"});
  add({"all", "load"}, {"--file", "FILE", "Load this file to the GPU, such as a checkpoint; it is only read"});
  add({"all", "disk", "load"}, with_choices({"--io-engine", "NAME", "auto, io_uring or pread"}, names_of(IoEngine{})));
  return flags;
}

}  // namespace

std::vector<Command> measure_commands() {
  std::vector<Command> commands{{"all", "Run every benchmark but soak and memtest, and give a verdict",
                                 "  gpubench all > report.json\n  gpubench all --quick --device 0,1 --dir /data",
                                 flags_for("all"), "", [](const Arguments& arguments) {
                                   std::vector<Benchmark> usual = benchmarks();
                                   const Mode mode = parse_settings(arguments).mode;
                                   std::erase_if(usual, [mode](const Benchmark& benchmark) {
                                     return benchmark.on_request || mode < benchmark.least_mode;
                                   });
                                   return measure(arguments, usual);
                                 }}};
  for (const Benchmark& benchmark : benchmarks()) {
    commands.push_back({benchmark.name, benchmark.description,
                        fmt::format("  gpubench {0} --quick\n  gpubench {0} --output {0}.json", benchmark.name),
                        flags_for(benchmark.name), "",
                        [&benchmark](const Arguments& arguments) { return measure(arguments, {benchmark}); }});
  }
  return commands;
}

}  // namespace bench
