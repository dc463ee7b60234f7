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

/// One GEMM, copy or disk block if the params give its size, and otherwise a billion FLOP, bytes or items.
double work_per_iteration(const Result& result) {
  const auto size = [&result](const char* key) { return number_of(result.params, key).value_or(0); };
  for (const double work : {2 * size("m") * size("n") * size("k"), size("bytes"), size("block_bytes")}) {
    if (work > 0) return work;
  }
  return 1e9;
}

void set_time(Json& run, int iterations, const Json& nanoseconds) {
  run.update({{"iterations", iterations}, {"real_time", nanoseconds}, {"cpu_time", nanoseconds}, {"time_unit", "ns"}});
}

Json with_value(Json run, const Result& result, double value) {
  if (result.unit == "s") {
    set_time(run, 1, 1e9 * value);
    return run;
  }
  set_time(run, 1, 1e9 * (work_per_iteration(result) / value));
  const char* counter = result.unit == "B/s" ? "bytes_per_second" : "items_per_second";
  run[counter] = value;
  return run;
}

/// Appends a run for each sample, and then their median.
void add_runs(const Report& report, const Result& result, size_t family_index, Json& runs) {
  const std::string name = name_of_case(result);
  std::vector<double> samples = result.samples;
  if (samples.empty()) samples.push_back(result.value.value_or(0));
  Json run{{"name", name},
           {"family_index", family_index},
           {"per_family_instance_index", 0},
           {"run_name", name},
           {"run_type", "iteration"},
           {"repetitions", samples.size()},
           {"repetition_index", 0},
           {"threads", 1}};
  if (report.simulated) run["label"] = "simulated";
  if (!is_usable(result)) {
    run.update({{"error_occurred", true}, {"error_message", result.reason}});
    set_time(run, 0, 0);
    runs.push_back(run);
    return;
  }
  for (size_t i = 0; i < samples.size(); ++i) {
    run["repetition_index"] = i;
    runs.push_back(with_value(run, result, samples[i]));
  }
  if (samples.size() == 1) return;
  run.erase("repetition_index");
  run.update({{"name", name + "_median"},
              {"run_type", "aggregate"},
              {"aggregate_name", "median"},
              {"aggregate_unit", "time"}});
  runs.push_back(with_value(run, result, result.value.value_or(0)));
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
               {"simulated", to_text(report.simulated)}};
  if (machine.cpu.threads) context["num_cpus"] = *machine.cpu.threads;
  Json runs = Json::array();
  size_t family_index = 0;
  for (const Result& result : report.results) {
    if (result.status != Status::skipped) add_runs(report, result, family_index++, runs);
  }
  return pretty_json({{"context", context}, {"benchmarks", runs}});
}

}  // namespace reports
