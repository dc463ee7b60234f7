#pragma once

#include <string>
#include <vector>

namespace planner {

struct NumberedLine {
  size_t number = 0;
  std::string text;
};

/// The lines of a text, with their numbers. The cells of an HTML or BBCode table become a Markdown row, which has the
/// number of the line that it starts on. Throws InputError if there are too many.
std::vector<NumberedLine> lines_of(const std::string& text, const std::string& file);

/// Without the links, emphasis and tags of Markdown, BBCode and HTML.
std::string without_markup(const std::string& text);

/// The row under a Markdown table's headings, such as "|:---|--:|".
bool is_rule_row(const std::string& line);

/// The cells of a Markdown row, without markup. A bar that starts the row leaves an empty first cell.
std::vector<std::string> cells_of(const std::string& line);

}  // namespace planner
