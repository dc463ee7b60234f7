#include "reports/views/google_benchmark.h"

#include <fmt/core.h>

#include "reports/support/json.h"

namespace reports {
namespace {

std::string name_of_case(const Result& result) {
  std::string name = result.benchmark + "/" + result.device;
  for (const auto& [key, value] : result.params) name += fmt::format("/{}:{}", key, to_text(value));
  return name;
}

/// One product, one copy or one block, where the params tell its size; else a billion FLOP, bytes or items.
double work_of(const Result& result) {
  const auto size = [&result](const char* key) { return number_of(result.params, key).value_or(0); };
  for (const double work : {2 * size("m") * size("n") * size("k"), size("bytes"), size("block_bytes")}) {
    if (work > 0) return work;
  }
  return 1e9;
}

Json with_figure(Json run, const Result& result, double value) {
  const double nanoseconds = 1e9 * (result.unit == "s" ? value : work_of(result) / value);
  run.update({{"iterations", 1}, {"real_time", nanoseconds}, {"cpu_time", nanoseconds}, {"time_unit", "ns"}});
  if (result.unit != "s") run[result.unit == "B/s" ? "bytes_per_second" : "items_per_second"] = value;
  return run;
}

}  // namespace

std::string google_benchmark_json(const Report& report) {
  const Machine& machine = report.machine;
  Json context{{"date", report.created.value_or("")},
               {"host_name", machine.label},
               {"executable", "gpubench"},
               {"caches", Json::array()},
               {"library_build_type", "release"},
               {"json_schema_version", 1},
               {"simulated", report.simulated ? "true" : "false"}};
  if (machine.cpu.threads) context["num_cpus"] = *machine.cpu.threads;
  Json runs = Json::array();
  size_t family = 0;
  for (const Result& result : report.results) {
    if (result.status == Status::skipped) continue;
    const std::string name = name_of_case(result);
    const std::vector<double> samples = result.samples.empty() ? std::vector{result.value.value_or(0)} : result.samples;
    Json run{{"name", name},
             {"family_index", family++},
             {"per_family_instance_index", 0},
             {"run_name", name},
             {"run_type", "iteration"},
             {"repetitions", samples.size()},
             {"repetition_index", 0},
             {"threads", 1}};
    if (report.simulated) run["label"] = "simulated";
    if (!is_usable(result)) {
      run.update({{"error_occurred", true},
                  {"error_message", result.reason},
                  {"iterations", 0},
                  {"real_time", 0},
                  {"cpu_time", 0},
                  {"time_unit", "ns"}});
      runs.push_back(run);
      continue;
    }
    for (size_t i = 0; i < samples.size(); ++i) {
      run["repetition_index"] = i;
      runs.push_back(with_figure(run, result, samples[i]));
    }
    if (samples.size() == 1) continue;
    run.erase("repetition_index");
    run.update({{"name", name + "_median"},
                {"run_type", "aggregate"},
                {"aggregate_name", "median"},
                {"aggregate_unit", "time"}});
    runs.push_back(with_figure(run, result, result.value.value_or(0)));
  }
  return pretty_json({{"context", context}, {"benchmarks", runs}});
}

}  // namespace reports
