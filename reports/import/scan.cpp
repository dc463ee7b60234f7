#include "reports/import/scan.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "reports/support/json.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr size_t kMaxLines = 1'000'000;

/// The number at the start, and how many characters it takes.
std::pair<std::optional<double>, size_t> scan_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !std::isfinite(value)) return {};
  return {value, static_cast<size_t>(end - text.data())};
}

}  // namespace

Lines lines_of(std::string_view log) {
  const std::string spaced = with_plain_spaces(log);
  const std::string_view text = spaced;
  Lines lines(1);
  for (size_t i = 0; i < text.size() && lines.size() <= kMaxLines; ++i) {
    if (text.substr(i, 2) == "\x1b[") {
      i = std::min(text.find_first_not_of("0123456789;?", i + 2), text.size());
    } else if (text[i] != '\n' && text[i] != '\r') {
      lines.back() += text[i] == '\t' ? ' ' : text[i];
    } else {
      lines.back() = trim(lines.back());
      if (!lines.back().empty()) lines.emplace_back();
    }
  }
  if (lines.size() > kMaxLines) return {};
  lines.back() = trim(lines.back());
  return lines;
}

std::vector<std::string> words_in(std::string_view line) {
  // No row of a known tool is longer: a matrix has 256 columns at most.
  constexpr size_t kMaxLength = 8192;
  std::vector<std::string> words = split(line.substr(0, kMaxLength), ' ');
  std::erase(words, "");
  return words;
}

std::optional<double> number_in(std::string_view word) {
  const auto [value, length] = scan_number(word);
  return length == word.size() ? value : std::nullopt;
}

std::optional<double> leading_number(std::string_view text) {
  return scan_number(text.substr(std::min(text.find_first_not_of(' '), text.size()))).first;
}

std::string_view text_after(std::string_view line, std::string_view mark) {
  const size_t at = line.find(mark);
  return at == std::string_view::npos ? "" : line.substr(at + mark.size());
}

int64_t whole(double value) { return std::llround(std::clamp(value, 0.0, 9e15)); }

std::vector<Cell> read_matrix(const Lines& lines, size_t& at, Collector& collector) {
  std::vector<double> columns;
  for (const std::string& word : words_in(at < lines.size() ? lines[at] : "")) {
    if (const auto column = number_in(word)) columns.push_back(*column);
  }
  std::vector<Cell> cells;
  const size_t header = at;
  for (; at + 1 < lines.size(); ++at) {
    const std::vector<std::string> words = words_in(lines[at + 1]);
    const auto row = words.size() > 1 ? number_in(words.front()) : std::nullopt;
    if (!row) break;
    // The last figure of a row that breaks off may have lost digits.
    if (words.size() != columns.size() + 1) {
      collector.mark_cut_short();
      continue;
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      if (const auto value = number_in(words[i + 1])) cells.push_back({*row, columns[i], *value});
    }
  }
  if (at == header) collector.mark_cut_short();
  return cells;
}

std::optional<Json> json_among(const Lines& lines, std::string_view mark, const Collector& collector) {
  if (std::ranges::none_of(lines, [mark](const std::string& line) { return holds(line, mark); })) return std::nullopt;
  const auto first = std::ranges::find_if(lines, [](const std::string& line) { return line.starts_with('{'); });
  std::string text = join({first, lines.end()}, "\n");
  if (const size_t end = text.rfind('}'); end != std::string::npos) text.resize(end + 1);
  return parse_json(text, collector.path());
}

std::optional<double> read_device_line(const std::string& line, Collector& collector) {
  const size_t colon = line.find(": ");
  if (!line.starts_with("Device ") || colon == std::string::npos) return std::nullopt;
  const auto index = number_in(std::string_view(line).substr(7, colon - 7));
  if (index) collector.gpu(*index, trim(line.substr(colon + 2, line.find(" (", colon) - colon - 2)));
  return index;
}

}  // namespace reports
