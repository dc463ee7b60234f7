#include "planner/lists/markup.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "planner/catalog/patterns.h"
#include "planner/lists/list_row.h"
#include "reports/support/errors.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::replace_all;

// A line with its links may be longer than its text.
constexpr size_t kMaxMarkedUpLength = 3 * kMaxLineLength;
constexpr size_t kMaxTextBytes = size_t{256} * 1024;

std::string replaced(const std::string& text, const std::string& pattern, const char* replacement) {
  return std::regex_replace(text, compiled(pattern), replacement);
}

void join_tagged_rows(std::vector<NumberedLine>& lines) {
  std::vector<NumberedLine> joined;
  bool is_in_row = false;
  for (const NumberedLine& line : lines) {
    if (!is_in_row && !matches(line.text, R"([<\[]tr[ >\]])")) {
      joined.push_back(line);
      continue;
    }
    const std::string marked =
        replaced(replaced(line.text, R"([<\[]/[tT][dhDH][>\]])", "|"), R"([<\[]/[tT][rR][>\]])", "\n");
    const std::vector<std::string> pieces = reports::split(marked, '\n');
    for (size_t i = 0; i < pieces.size(); ++i) {
      if (!is_in_row && !matches(pieces[i], R"([<\[]tr[ >\]])")) continue;
      if (!is_in_row) joined.push_back({line.number, "|"});
      joined.back().text = (joined.back().text + pieces[i]).substr(0, kMaxMarkedUpLength);
      is_in_row = i + 1 == pieces.size();
    }
  }
  // Tags such as <tbody> would otherwise end the table.
  std::erase_if(joined,
                [](const NumberedLine& line) { return matches(line.text, R"(^ *[<\[]/?t(head|body|foot)[>\]] *$)"); });
  lines = std::move(joined);
}

}  // namespace

std::vector<NumberedLine> lines_of(const std::string& text, const std::string& file) {
  if (text.size() > kMaxTextBytes)
    throw reports::InputError(
        file + ": past the limit of 256 KiB for a list that is not CSV. Check that it is the right file.");
  std::vector<NumberedLine> lines;
  size_t number = 0;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    const std::string_view line = std::string_view(text).substr(start, end - start);
    start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
    if (++number > kMaxListRows)
      throw reports::InputError(file + ": past the limit of 2,000 lines. Check that it is the right file.");
    // A table's tags may all be on one line.
    const size_t longest = line.find("/td") == std::string_view::npos ? kMaxMarkedUpLength : 100 * kMaxLineLength;
    if (line.size() > longest)
      throw reports::InputError(
          fmt::format("{}, line {}: past the limit of 3,000 bytes. Put each part on its own line.", file, number));
    lines.push_back({number, reports::with_plain_spaces(line)});
  }
  join_tagged_rows(lines);
  return lines;
}

std::string without_markup(const std::string& text) {
  // What is struck out is no longer on the list.
  std::string plain = replaced(text, R"(~~.*?~~|\[[sS]\].*?\[/[sS]\]|<(del|s)>.*?</(del|s)>)", "");
  plain = replaced(plain, R"(!?\[((?:[^\[\]\\]|\\.)*)\]\((?:[^()]|\([^()]*\))*\))", "$1");
  plain = replaced(
      plain,
      R"(\[/?(?:[biusBIUS*]|url|URL|list|LIST|size|SIZE|color|COLOR|font|center|quote|spoiler|code|table|t[rdh])(?:[= ][^\]]*)?\])",
      "");
  plain = replaced(plain, R"(</?(?:[abipu]|br|em|strong|span|div|ul|ol|li|table|t[rdh]|thead|tbody|sub|sup)\b[^<>]*>)",
                   " ");
  plain = replaced(plain, R"(<?https?://[^ )|]+)", "");
  plain = replaced(plain, R"((^|[^\\])(?:\*\*+|__|`)|^ *[*_](?=[^ *_])|([^ \\*_])[*_] *$)", "$1$2");
  plain = replaced(plain, R"(\\([\\`*_\[\]|#~$!().+-]))", "$1");
  constexpr std::array<std::pair<const char*, const char*>, 9> kEntities{{{"&nbsp;", " "},
                                                                          {"&lt;", "<"},
                                                                          {"&gt;", ">"},
                                                                          {"&quot;", "\""},
                                                                          {"&#39;", "'"},
                                                                          {"&euro;", "€"},
                                                                          {"&pound;", "£"},
                                                                          {"&times;", "×"},
                                                                          {"&amp;", "&"}}};
  for (const auto& [entity, character] : kEntities) plain = replace_all(plain, entity, character);
  return reports::trim(plain);
}

bool is_rule_row(const std::string& line) {
  return line.find_first_not_of(" :|-+=") == std::string::npos && line.find('-') != std::string::npos;
}

std::vector<std::string> cells_of(const std::string& line) {
  // No line holds a line break, so one can stand for a bar that is text.
  std::vector<std::string> cells = reports::split(replace_all(line, "\\|", "\n"), '|');
  for (std::string& cell : cells) cell = without_markup(replace_all(cell, "\n", "|"));
  return cells;
}

}  // namespace planner
