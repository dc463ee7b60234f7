#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "reports/import/llama_bench_formats.h"
#include "reports/import/llm_case.h"
#include "reports/import/scan.h"
#include "reports/model/llm.h"
#include "reports/support/text.h"
#include "reports/support/timestamps.h"

namespace reports {
namespace {

constexpr const char* kLlamaBench = "llama-bench";

/// The devices that the backends announce before a table, which does not name them.
std::vector<std::string> devices_in_banner(const Lines& lines) {
  std::map<double, std::string> by_index;
  for (const std::string& line : lines) {
    if (const auto index = number_after(line, "Device "); index && contains(line, "VMM"))
      by_index.try_emplace(*index, plain_device_name(text_after(text_after(line, "Device "), ": ")));
    if (const auto index = number_after(line, "ggml_vulkan: "); index && contains(line, " = "))
      by_index.try_emplace(*index, plain_device_name(text_after(line, " = ")));
  }
  std::vector<std::string> names;
  names.reserve(by_index.size());
  for (const auto& [index, name] : by_index) names.push_back(name);
  return names;
}

bool found_no_device(const std::string& line) {
  return contains(line, "ggml_cuda_init: failed to initialize") || contains(line, "ggml_vulkan: No devices found");
}

/// The numbers of the devices that the test used, of `count` that there are.
std::vector<double> used_devices(const LlamaBenchRow& row, size_t count) {
  std::vector<double> used;
  // Such as "CUDA0/CUDA2".
  for (const std::string& name : split(row.text("devices"), '/')) {
    if (const auto number = leading_number(name.substr(name.find_last_not_of("0123456789") + 1)))
      used.push_back(*number);
  }
  if (!used.empty()) return used;
  if (row.text("split_mode") == "none") return {row.number("main_gpu").value_or(0)};
  for (size_t index = 0; index < std::max<size_t>(count, 1); ++index) used.push_back(static_cast<double>(index));
  return used;
}

void set_device(const LlamaBenchRow& row, std::vector<std::string> names, Result& result, Collector& collector) {
  if (!had_gpu(row)) return place_on({}, result);
  if (!row.text("gpu_info").empty()) names = split(replace_all(row.text("gpu_info"), ", ", "\n"), '\n');
  for (size_t index = 0; index < names.size(); ++index)
    collector.gpu(static_cast<double>(index), plain_device_name(names[index]));
  std::vector<std::string> ids;
  for (const double index : used_devices(row, names.size())) ids.push_back(collector.gpu(index));
  place_on(ids, result);
}

/// The settings that have no param of their own, and that the log sweeps over.
std::vector<std::string> swept_settings(const std::vector<LlamaBenchRow>& rows) {
  constexpr std::array kSettings{"n_threads", "n_batch", "backends",      "tensor_split",  "use_mmap",  "cpu_mask",
                                 "poll",      "no_host", "use_direct_io", "no_op_offload", "embeddings"};
  std::vector<std::string> swept;
  for (const char* key : kSettings) {
    const auto differs = [&](const LlamaBenchRow& row) { return row.text(key) != rows.front().text(key); };
    if (std::ranges::any_of(rows, differs)) swept.emplace_back(key);
  }
  return swept;
}

void describe_machine(const LlamaBenchRow& row, Report& report) {
  // A BLAS library comes first in the list.
  const std::string processors = row.text("cpu_info");
  const std::string cpu = trim(printable(processors.substr(processors.rfind(',') + 1)));
  if (!cpu.empty() && !report.machine.cpu.name) report.machine.cpu.name = cpu;
  if (const auto time = read_timestamp(row.text("test_time")); time && !report.created)
    report.created = utc_text(*time);
}

/// llama-bench ends at the first test that fails. A crash could be any program's, so it counts only beside its rows.
void read_failure(const Lines& lines, bool has_rows, Collector& collector) {
  const auto is_error = [has_rows](const std::string& line) {
    const auto has = [&line](const char* mark) { return contains(line, mark); };
    constexpr std::array kErrors{": error: failed to load model", ": error: failed to create context",
                                 ": error: failed to run "};
    constexpr std::array kCrashes{"CUDA error: ",        "ROCm error: ", "GGML_ASSERT", "Segmentation fault",
                                  "Illegal instruction", "Aborted",      "Killed"};
    return std::ranges::any_of(kErrors, has) || (has_rows && std::ranges::any_of(kCrashes, has));
  };
  const auto error = std::ranges::find_if(lines, is_error);
  if (error == lines.end()) return;
  std::string message = message_from(
      *error, {"failed to", "CUDA error", "ROCm error", "GGML_ASSERT", "Segmentation", "Illegal", "Aborted", "Killed"});
  // The rest of the line is a path, or the shell's copy of the command.
  message = message.substr(0, std::min({message.find(" '"), message.find("  "), message.find(" (core dumped)")}));
  collector.add_error(kLlamaBench, {.benchmark = "llm", .device = "gpu", .details = {{"cause", kCauseSoftware}}},
                      message);
}

}  // namespace

void read_llama_bench(const Lines& lines, Collector& collector) {
  std::vector<LlamaBenchRow> rows = llama_bench_rows(lines, collector);
  read_failure(lines, !rows.empty(), collector);
  if (rows.empty()) return;
  const std::vector<std::string> banner = devices_in_banner(lines);
  const bool lacks_device = banner.empty() && std::ranges::any_of(lines, found_no_device);
  const std::vector<std::string> swept = swept_settings(rows);
  for (LlamaBenchRow& row : rows) {
    if (lacks_device) row.fields.try_emplace("gpu_info", "");
    if (!std::ranges::all_of(row.rates, is_plausible))
      collector.fail("a row of llama-bench has no tokens/s above zero. Give its whole, unedited output.");
    std::optional<Result> result = case_of(row);
    if (!result) {
      collector.note_skipped("llama-bench's tests of a prompt and a reply together");
      continue;
    }
    for (const std::string& key : swept) result->params[replace_all(key, "n_", "")] = printable(row.text(key));
    set_device(row, banner, *result, collector);
    describe_machine(row, collector.report);
    collector.add(kLlamaBench, *result, row.rates);
  }
}

}  // namespace reports
