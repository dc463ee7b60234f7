#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/import/collector.h"
#include "reports/support/json_fwd.h"

// Picks figures out of programs' output.
namespace reports {

/// Trimmed, without colour codes, and split at carriage returns too.
Lines lines_of(std::string_view log);
std::vector<std::string> words_in(std::string_view line);
inline bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// As C prints it, and nothing else in the word.
std::optional<double> number_in(std::string_view word);
/// The number at the start of the text, after any spaces.
std::optional<double> leading_number(std::string_view text);
/// What follows the first `mark`. Empty if there is none.
std::string_view text_after(std::string_view line, std::string_view mark);
inline std::optional<double> number_after(std::string_view line, std::string_view mark) {
  return leading_number(text_after(line, mark));
}

/// A size or a count, for params.
int64_t whole(double value);

struct Cell {
  double row = 0;
  double column = 0;
  double value = 0;
};

/// The cells of the matrix whose column numbers are on line `at`, but for those that say N/A. Leaves `at` on its last
/// row.
std::vector<Cell> read_matrix(const Lines& lines, size_t& at, Collector& collector);

/// The first JSON object that starts a line, if the lines have `mark`. Tools print warnings around it.
std::optional<Json> json_among(const Lines& lines, std::string_view mark, const Collector& collector);

/// Takes "Device 0: NAME", with or without a bus id in brackets. Nothing for another line.
std::optional<double> read_device_line(const std::string& line, Collector& collector);

}  // namespace reports
