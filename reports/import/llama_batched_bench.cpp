#include <algorithm>

#include "reports/import/llm_case.h"
#include "reports/import/scan.h"
#include "reports/support/decimal.h"
#include "reports/support/json.h"

namespace reports {
namespace {

constexpr const char* kBatchedBench = "llama-batched-bench";

/// The line before the table gives the settings, and each line of JSON repeats them.
struct Row {
  double prompt = 0;
  double reply = 0;
  double users = 1;
  double prefill_rate = 0;
  double generation_rate = 0;
  /// -1 leaves these two to llama.cpp.
  double flash_attention = -1;
  double gpu_layers = -1;
  double micro_batch = 512;
  double shares_prompt = 0;
};

void fields(auto& field, Row& row) {
  field.required("pp", row.prompt);
  field.required("tg", row.reply);
  field.required("pl", row.users);
  field("speed_pp", row.prefill_rate);
  field("speed_tg", row.generation_rate);
  field("flash_attn", row.flash_attention);
  field("n_gpu_layers", row.gpu_layers);
  field("n_ubatch", row.micro_batch);
  field("is_pp_shared", row.shares_prompt);
}

Row settings_in(const std::string& line) {
  return {.flash_attention = number_after(line, "flash_attn = ").value_or(-1),
          .gpu_layers = number_after(line, "n_gpu_layers = ").value_or(-1),
          .micro_batch = number_after(line, "n_ubatch = ").value_or(512),
          .shares_prompt = number_after(line, "is_pp_shared = ").value_or(0)};
}

void add_row(const Row& row, const ModelLabel& label, Collector& collector) {
  const auto add = [&](const LlmCase& measured, double rate) {
    Result result = result_of(measured);
    if (row.flash_attention >= 0) result.params["flash_attention"] = row.flash_attention > 0;
    if (row.gpu_layers >= 0 && row.gpu_layers < 99) result.params["gpu_layers"] = to_integer(row.gpu_layers);
    if (row.micro_batch != 512) result.params["micro_batch"] = to_integer(row.micro_batch);
    if (row.shares_prompt != 0) result.params["shared_prompt"] = true;
    collector.add(kBatchedBench, result, rate);
  };
  // A shared prompt is processed once, whatever the number of users.
  const double prompts = row.shares_prompt != 0 ? 1 : row.users;
  add({"llama.cpp", "prefill", label, 0, row.prompt, prompts}, row.prefill_rate);
  add({"llama.cpp", "generate", label, row.prompt, row.reply, row.users}, row.generation_rate);
}

/// From llama.cpp's log, if that was saved too.
ModelLabel label_in(const Lines& lines) {
  for (const std::string& line : lines) {
    const std::string_view path = text_after(text_after(line, "loaded meta data with "), " tensors from ");
    if (!path.empty()) return label_of_model(path.substr(0, path.find(" (version ")));
  }
  return {};
}

void read_tables(const Lines& lines, const ModelLabel& label, Collector& collector) {
  std::vector<std::string> headings;
  Row row;
  for (const std::string& line : lines) {
    if (contains(line, "n_kv_max = ")) row = settings_in(line);
    std::vector<std::string> cells = table_cells(line);
    if (std::ranges::count(cells, "S_TG t/s") > 0) headings.assign(std::ranges::find(cells, "PP"), cells.end());
    if (headings.empty() || cells.size() < 2 || !read_decimal(cells.back())) continue;
    if (cells.size() < headings.size()) {
      collector.mark_incomplete();
      continue;
    }
    keep_last(cells, headings.size());
    const auto cell = [&](const char* heading) {
      const auto column = static_cast<size_t>(std::ranges::find(headings, heading) - headings.begin());
      return column < cells.size() ? read_decimal(cells[column]).value_or(0) : 0;
    };
    row.prompt = cell("PP");
    row.reply = cell("TG");
    row.users = cell("B");
    row.prefill_rate = cell("S_PP t/s");
    row.generation_rate = cell("S_TG t/s");
    if (row.users > 0) add_row(row, label, collector);
  }
}

}  // namespace

void read_llama_batched_bench(const Lines& lines, Collector& collector) {
  const ModelLabel label = label_in(lines);
  const Lines text = read_json_objects(lines, "\"speed_tg\"", collector, [&](const Json& json) {
    add_row(read_as<Row>(json, collector.path()), label, collector);
  });
  read_tables(text, label, collector);
}

}  // namespace reports
