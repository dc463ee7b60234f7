#include "planner/views/runnable_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/search/shortlist.h"
#include "planner/views/json_parts.h"
#include "planner/views/labels.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;
using Rows = std::vector<RunnableModel>;

/// With the text around the table, this fills one screen.
constexpr size_t kShortlistRows = 20;

/// As --context takes it: "8k", "1m" or "5000".
std::string context_word(int tokens) {
  if (tokens % kMiB == 0) return fmt::format("{}m", tokens / kMiB);
  if (tokens % kKiB == 0) return fmt::format("{}k", tokens / kKiB);
  return std::to_string(tokens);
}

/// Rounds down to a whole "k", unless that would be less than the row's own context.
std::string max_context_cell(const RunnableModel& row) {
  return context_word(std::max(row.context, static_cast<int>(row.max_context / kKiB * kKiB)));
}

std::string billions(double parameters) { return format_number(parameters / 1e9, parameters < 9.95e9 ? 1 : 0) + "B"; }

std::string parameters_cell(const ModelArchitecture& model) {
  if (!model.is_mixture_of_experts()) return billions(model.parameters);
  return fmt::format("{} ({})", billions(model.parameters), billions(model.active_parameters()));
}

bool is_unchecked(const RunnableModel& row) { return row.throughput && !row.checked; }

/// Three decimals of a crawl would claim more than is known.
std::string speed_number(double throughput) {
  if (throughput >= 0.1 && throughput < 1) return format_number(throughput, 1);
  return rate_number(throughput);
}

std::string speed_cell(const RunnableModel& row) {
  if (!row.throughput) return "unknown";
  return (is_unchecked(row) ? "~" : "") + speed_number(*row.throughput);
}

std::string precision_cell(const RunnableModel& row) {
  std::string cell = name_of(row.precision);
  if (row.loses_quality()) cell += '*';
  if (row.tight) cell += '!';
  return cell;
}

std::string offload_cell(const RunnableModel& row) {
  if (!row.is_offloaded()) return "";
  return format_percent(std::max(row.offloaded_share, 0.01));
}

Table models_table(const Rows& rows) {
  Table table{{{"Model"},
               {"Parameters", true},
               {"Quant"},
               {"Size", true},
               {"Context", true},
               {"Max", true},
               {"Tokens/s", true}}};
  const bool has_offload = std::ranges::any_of(rows, &RunnableModel::is_offloaded);
  if (has_offload) table.columns.push_back({"In RAM", true});
  for (const RunnableModel& row : rows) {
    table.rows.push_back({row.model->name, parameters_cell(*row.model), precision_cell(row),
                          format_size(row.weights_bytes), context_word(row.context), max_context_cell(row),
                          speed_cell(row)});
    if (has_offload) table.rows.back().push_back(offload_cell(row));
  }
  return table;
}

std::string legend(const Rows& rows) {
  std::string text = "Active parameters are in brackets. Max is the longest context that fits.";
  if (std::ranges::any_of(rows, &RunnableModel::loses_quality)) text += " * is under 4 bits, and loses quality.";
  if (std::ranges::any_of(rows, &RunnableModel::tight)) text += " ! fits by less than the estimate's error.";
  if (std::ranges::any_of(rows, is_unchecked)) text += " ~ is a speed that no published run of its kind checks.";
  return text;
}

std::string row_text(const RunnableModel& row) {
  std::string text = fmt::format("{} in {}", row.model->name, name_of(row.precision));
  if (row.loses_quality()) text += " (under 4 bits)";
  if (row.tight) text += " (a tight fit)";
  if (row.is_offloaded()) text += ", partly in RAM";
  if (!row.throughput) return text;
  return text + fmt::format(", at {} tokens/s (likely {} to {})", speed_cell(row), speed_number(row.range.low),
                            speed_number(row.range.high));
}

std::string resident_text(const std::optional<RunnableModel>& row, const MachineModel& machine) {
  if (!row) return "No current model fits wholly on the GPU.";
  const char* start = row->loses_quality() ? "The" : "In 4 bits or more, the";
  const char* where = machine.cards > 0 ? "wholly on the GPU" : "in RAM";
  const char* kind = row->model->superseded ? "model" : "current model";
  return fmt::format("{} largest {} that fits {} is {}.", start, kind, where, row_text(*row));
}

std::string lead_text(const Shortlist& list, const MachineModel& machine) {
  std::string text = resident_text(list.largest_resident, machine);
  if (!machine.rates) return text;
  const std::string speed = fmt::format("reading speed ({:g} tokens/s)", constants().reading_speed);
  if (!list.largest_readable) return fmt::format("{} None reaches {}.", text, speed);
  if (list.largest_resident && list.largest_resident->model == list.largest_readable->model)
    return fmt::format("{} It is also the largest at {}.", text, speed);
  const char* which = list.largest_readable->loses_quality() ? "" : " in 4 bits or more";
  return fmt::format("{} The largest{} at {} is {}.", text, which, speed, row_text(*list.largest_readable));
}

std::string left_out_text(const MachineModels& answer, size_t shown) {
  const size_t hidden = answer.runnable.models.size() - shown;
  const MachineModel& machine = answer.machine.model;
  std::vector<std::string> sentences;
  if (hidden > 0) sentences.push_back(fmt::format("--all shows {} more: older, smaller or slower.", hidden));
  if (answer.runnable.too_large == 0) return join(sentences, " ");
  sentences.push_back(fmt::format("Too large: {}.", counted(answer.runnable.too_large, "model")));
  if (machine.cards > 0 && !machine.unified_memory && !can_offload(machine))
    sentences.emplace_back("Give --ram SIZE to add those that run partly in host RAM.");
  return join(sentences, " ");
}

std::string estimate_line(const MachineModels& answer, const RunnableModel& row) {
  std::string line = fmt::format("gpuplan estimate {} --model {} --precision {} --context {}", answer.machine_flags,
                                 row.model->name, name_of(row.precision), context_word(row.context));
  if (answer.settings.kv_precision != KvPrecision::f16)
    line += " --kv-precision " + name_of(answer.settings.kv_precision);
  if (row.is_offloaded()) line += " --offload";
  return line;
}

void add_models(const MachineModels& answer, bool shows_all, Document& document) {
  const Rows& all = answer.runnable.models;
  const Shortlist list = shortlist_of(all, answer.settings.context, kShortlistRows);
  const Rows& shown = shows_all ? all : list.rows;
  document.add(Paragraph{.text = lead_text(list, answer.machine.model), .bold = true});
  Table table = models_table(shown);
  for (const RunnableModel& row : shown) table.commands.push_back(estimate_line(answer, row));
  document.add(std::move(table));
  document.add(Paragraph{legend(shown)});
  document.add(Paragraph{trim(left_out_text(answer, shown.size()) + " For a row's details and llama-server command:")});
  document.add(Diagram{{estimate_line(answer, list.largest_readable.value_or(shown.front()))}});
}

Records model_records(const MachineModels& answer) {
  Records records{{"model", "parameters", "active_parameters", "precision", "weights_bytes", "context", "max_context",
                   "throughput", "low", "high", "checked", "offloaded", "offloaded_share", "loses_quality", "tight",
                   "superseded", "simulated", "cuda", "estimate"}};
  for (const RunnableModel& row : answer.runnable.models) {
    const auto if_speed_known = [&](double value) { return row.throughput ? Scalar(value) : Scalar(std::string()); };
    records.rows.push_back(
        {row.model->name, std::round(row.model->parameters), std::round(row.model->active_parameters()),
         name_of(row.precision), std::round(row.weights_bytes), int64_t{row.context}, int64_t{row.max_context},
         cell_or_empty(row.throughput), if_speed_known(row.range.low), if_speed_known(row.range.high), row.checked,
         row.is_offloaded(), row.offloaded_share, row.loses_quality(), row.tight, row.model->superseded,
         answer.machine.simulated, answer.machine.model.runs_cuda(), estimate_line(answer, row)});
  }
  return records;
}

Json model_json(const MachineModels& answer, const RunnableModel& row) {
  Json json{{"model", row.model->name},
            {"parameters", std::llround(row.model->parameters)},
            {"active_parameters", std::llround(row.model->active_parameters())},
            {"precision", name_of(row.precision)},
            {"weights_bytes", std::llround(row.weights_bytes)},
            {"context", row.context},
            {"max_context", row.max_context},
            {"throughput", write_json(row.throughput)},
            {"range", nullptr},
            {"checked", row.checked},
            {"offloaded", row.is_offloaded()},
            {"offloaded_share", rounded(row.offloaded_share)},
            {"loses_quality", row.loses_quality()},
            {"tight", row.tight},
            {"superseded", row.model->superseded},
            {"estimate", estimate_line(answer, row)}};
  if (row.throughput) json["range"] = {row.range.low, row.range.high};
  return json;
}

std::string models_json(const MachineModels& answer) {
  Json json = json_header(answer.findings, answer.assumptions);
  json.update({{"simulated", answer.machine.simulated},
               {"machine", answer.machine.title()},
               {"unit", "tokens/s"},
               {"too_large", answer.runnable.too_large},
               {"models", Json::array()}});
  for (const RunnableModel& row : answer.runnable.models) json["models"].push_back(model_json(answer, row));
  return pretty_json(json);
}

}  // namespace

Document runnable_view(const MachineModels& answer, bool shows_all) {
  Document document{"gpuplan: language models on " + answer.machine.title()};
  if (answer.machine.simulated) document.add(Paragraph{.text = kSimulatedNotice, .bold = true});
  if (!answer.runnable.models.empty()) add_models(answer, shows_all, document);
  if (!answer.findings.empty()) document.add(FindingList{answer.findings});
  document.add(Heading{"Assumptions"});
  document.add(List{answer.assumptions});
  document.records = model_records(answer);
  document.json = models_json(answer);
  return document;
}

}  // namespace planner
