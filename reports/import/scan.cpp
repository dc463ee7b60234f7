#include "reports/import/scan.h"

#include <algorithm>
#include <cmath>

#include "reports/support/decimal.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr size_t kMaxLines = 1'000'000;

std::vector<double> numbers_in(std::string_view line) {
  std::vector<double> numbers;
  for (const std::string& word : words_in(line)) {
    if (const auto number = read_decimal(word)) numbers.push_back(*number);
  }
  return numbers;
}

/// A row of a matrix starts with its number, and has at least one cell.
std::optional<double> row_number_in(const std::vector<std::string>& words) {
  if (words.size() < 2) return std::nullopt;
  return read_decimal(words.front());
}

}  // namespace

Lines lines_of(std::string_view log) {
  const std::string spaced = replace_all(with_plain_spaces(log), "\t", " ");
  const std::string_view text = spaced;
  Lines lines(1);
  for (size_t i = 0; i < text.size() && lines.size() <= kMaxLines; ++i) {
    if (text.substr(i, 2) == "\x1b[") {
      // Skip an ANSI escape sequence, up to its final letter.
      i = std::min(text.find_first_not_of("0123456789;?", i + 2), text.size());
    } else if (text[i] != '\n' && text[i] != '\r') {
      lines.back() += text[i];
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

std::optional<double> leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const auto prefix = read_decimal_prefix(text);
  if (!prefix) return std::nullopt;
  return prefix->value;
}

std::string_view text_after(std::string_view line, std::string_view mark) {
  const size_t at = line.find(mark);
  if (at == std::string_view::npos) return "";
  return line.substr(at + mark.size());
}

int64_t to_integer(double value) { return std::llround(std::clamp(value, 0.0, 9e15)); }

std::vector<Cell> read_matrix(const Lines& lines, size_t& at, Collector& collector) {
  std::vector<double> columns;
  if (at < lines.size()) columns = numbers_in(lines[at]);
  std::vector<Cell> cells;
  const size_t header = at;
  for (; at + 1 < lines.size(); ++at) {
    const std::vector<std::string> words = words_in(lines[at + 1]);
    const auto row = row_number_in(words);
    if (!row) break;
    // Skip a truncated row, because its last number may have lost digits.
    if (words.size() != columns.size() + 1) {
      collector.mark_incomplete();
      continue;
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      if (const auto value = read_decimal(words[i + 1])) cells.push_back({*row, columns[i], *value});
    }
  }
  if (at == header) collector.mark_incomplete();
  return cells;
}

std::optional<Json> find_json(const Lines& lines, std::string_view mark, const Collector& collector) {
  if (std::ranges::none_of(lines, [mark](const std::string& line) { return contains(line, mark); }))
    return std::nullopt;
  const auto first = std::ranges::find_if(lines, [](const std::string& line) { return line.starts_with('{'); });
  std::string text = join({first, lines.end()}, "\n");
  if (const size_t end = text.rfind('}'); end != std::string::npos) text.resize(end + 1);
  return parse_json(text, collector.path());
}

std::optional<double> read_device_line(const std::string& line, Collector& collector) {
  constexpr std::string_view kPrefix = "Device ";
  const size_t colon = line.find(": ");
  if (!line.starts_with(kPrefix) || colon == std::string::npos) return std::nullopt;
  const auto index = read_decimal(line.substr(kPrefix.size(), colon - kPrefix.size()));
  if (!index) return std::nullopt;
  const size_t name_start = colon + 2;
  const size_t name_end = line.find(" (", colon);
  collector.gpu(*index, trim(line.substr(name_start, name_end - name_start)));
  return index;
}

}  // namespace reports
