#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "reports/import/llm_case.h"
#include "reports/import/scan.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr const char* kVllm = "vllm bench serve";

/// The figures of one run, by the keys of its JSON.
struct Summary {
  ModelLabel label;
  std::map<std::string, double> figures;

  std::optional<double> get(const std::string& key) const {
    const auto found = figures.find(key);
    if (found == figures.end()) return std::nullopt;
    return found->second;
  }
};

/// The labels of the text, in lower case, because versions differ in that.
constexpr auto kLabels =
    std::to_array<std::pair<const char*, const char*>>({{"successful requests:", "completed"},
                                                        {"failed requests:", "failed"},
                                                        {"maximum request concurrency:", "max_concurrency"},
                                                        {"request rate configured (rps):", "request_rate"},
                                                        {"total input tokens:", "total_input_tokens"},
                                                        {"total generated tokens:", "total_output_tokens"},
                                                        {"output token throughput (tok/s):", "output_throughput"},
                                                        {"mean ttft (ms):", "mean_ttft_ms"},
                                                        {"median ttft (ms):", "median_ttft_ms"},
                                                        {"p99 ttft (ms):", "p99_ttft_ms"},
                                                        {"mean tpot (ms):", "mean_tpot_ms"},
                                                        {"median tpot (ms):", "median_tpot_ms"},
                                                        {"p99 tpot (ms):", "p99_tpot_ms"}});

/// The served name may be an alias. The tokenizer is then the model's own.
ModelLabel label_of(const std::string& model, const std::string& tokenizer) {
  if (!contains(model, "/") && contains(tokenizer, "/")) return label_of_model(tokenizer);
  return label_of_model(model);
}

/// Without a limit, all requests are sent at once, unless they arrive at a set rate.
double users_of(const Summary& run) {
  const double requests = run.get("completed").value_or(0) + run.get("failed").value_or(0);
  const double most = std::min(run.get("max_concurrency").value_or(requests), requests);
  if (!run.get("request_rate")) return most;
  // By Little's law, so many requests were generating at a time.
  const double running = run.get("output_throughput").value_or(0) * run.get("mean_tpot_ms").value_or(0) / 1000;
  return std::max(std::min(running, most), 1.0);
}

Result case_of(const Summary& run) {
  const double requests = std::max(run.get("completed").value_or(1), 1.0);
  const double reply = run.get("total_output_tokens").value_or(0) / requests;
  Result result = result_of({"vllm", "generate", run.label, 0, reply, users_of(run)});
  result.params["prompt"] = to_integer(run.get("total_input_tokens").value_or(0) / requests);
  if (const auto rate = run.get("request_rate")) result.params["requests_per_s"] = *rate;
  for (const std::string latency : {"ttft", "tpot"}) {
    for (const auto& [statistic, suffix] :
         {std::pair("mean_", ""), std::pair("median_", "_median"), std::pair("p99_", "_p99")}) {
      if (const auto ms = run.get(statistic + latency + "_ms"); ms > 0.0)
        result.details[latency + suffix + "_s"] = *ms / 1000;
    }
  }
  return result;
}

void add_run(const Summary& run, Collector& collector) {
  const double completed = run.get("completed").value_or(0);
  const double failed = run.get("failed").value_or(0);
  Result result = case_of(run);
  if (run.get("completed") == 0.0) {
    result.details = {{"cause", kCauseSoftware}};
    return collector.add_failure(kVllm, result, Status::failed, "no request to the server succeeded");
  }
  const auto rate = run.get("output_throughput");
  if (!rate || completed == 0) return collector.mark_incomplete();
  if (failed > 0) {
    collector.report.findings.push_back(
        {.code = "llm_requests_failed",
         .severity = Severity::warning,
         .message = fmt::format("{:.0f} of vLLM's {:.0f} requests failed, so its figures cover only the others.",
                                failed, failed + completed),
         .remedy = "See the server's log, and run the benchmark again."});
  }
  collector.add(kVllm, result, *rate);
}

Summary summary_of(const Json& json) {
  const auto text = [&json](const char* key) {
    return json.contains(key) && json.at(key).is_string() ? json.at(key).get<std::string>() : std::string();
  };
  Summary run{label_of(text("model_id"), text("tokenizer_id"))};
  for (const auto& [label, key] : kLabels) {
    if (json.contains(key) && json.at(key).is_number()) run.figures[key] = json.at(key).get<double>();
  }
  return run;
}

/// From the line of arguments, as in "model='NAME'".
std::string argument_in(const std::string& line, const std::string& name) {
  const std::string_view rest = text_after(line, " " + name + "='");
  return std::string(rest.substr(0, rest.find('\'')));
}

void read_figure(const std::string& line, Summary& run) {
  const std::string text = lower(line);
  for (const auto& [label, key] : kLabels) {
    // The mean comes before the "Peak output token throughput".
    if (const auto figure = number_after(text, label)) run.figures.try_emplace(key, *figure);
  }
}

void read_text(const Lines& lines, Collector& collector) {
  Summary run;
  bool in_summary = false;
  for (const std::string& line : lines) {
    if (contains(line, "Namespace(")) run = {label_of(argument_in(line, "model"), argument_in(line, "tokenizer"))};
    const bool starts_summary = contains(line, "Successful requests:");
    if (in_summary && (starts_summary || line.ends_with("=============================="))) {
      add_run(run, collector);
      run.figures.clear();
      in_summary = false;
    }
    in_summary |= starts_summary;
    // Older versions print these two only before the run.
    if (const auto rate = number_after(line, "Traffic request rate:")) run.figures["request_rate"] = *rate;
    if (in_summary || contains(line, "Maximum request concurrency:")) read_figure(line, run);
  }
  if (in_summary) add_run(run, collector);
}

}  // namespace

void read_vllm(const Lines& lines, Collector& collector) {
  const Lines text = read_json_objects(lines, "\"output_throughput\"", collector,
                                       [&](const Json& json) { add_run(summary_of(json), collector); });
  read_text(text, collector);
}

}  // namespace reports
