#include <algorithm>

#include "reports/import/llm_case.h"
#include "reports/import/scan.h"

namespace reports {
namespace {

constexpr const char* kOllama = "ollama";

/// The model of a command line "ollama run --verbose NAME", if the log has one.
std::optional<ModelLabel> label_in(const std::string& line) {
  if (!contains(line, "--verbose")) return std::nullopt;
  std::vector<std::string> words = words_in(text_after(line, "ollama run "));
  std::erase(words, "--verbose");
  if (words.empty() || words.front().starts_with('-')) return std::nullopt;
  return label_of_model(words.front());
}

}  // namespace

void read_ollama(const Lines& lines, Collector& collector) {
  ModelLabel label;
  // The model's reply comes first, and may say anything. The statistics follow it, from "total duration" on.
  bool in_statistics = false;
  double prompt = 0;
  double reply = 0;
  for (const std::string& line : lines) {
    label = label_in(line).value_or(label);
    if (contains(line, "total duration:")) {
      if (in_statistics) collector.mark_incomplete();
      in_statistics = true;
      prompt = 0;
      reply = 0;
    }
    if (!in_statistics) continue;
    const bool is_of_prompt = contains(line, "prompt eval");
    if (const auto count = number_after(line, "eval count:")) (is_of_prompt ? prompt : reply) = *count;
    const auto rate = number_after(line, "eval rate:");
    if (!rate || !contains(line, "tokens/s")) continue;
    if (is_of_prompt) {
      collector.add(kOllama, result_of({kOllama, "prefill", label, 0, prompt}), *rate);
    } else {
      collector.add(kOllama, result_of({kOllama, "generate", label, prompt, reply}), *rate);
      in_statistics = false;
    }
  }
  if (in_statistics) collector.mark_incomplete();
}

}  // namespace reports
