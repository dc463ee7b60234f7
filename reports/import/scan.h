#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/import/collector.h"
#include "reports/support/json_fwd.h"

// Helpers for parsing the text that other tools print.
namespace reports {

/// Trimmed lines without colour codes. A carriage return ends a line too. Empty if there are over a million.
Lines lines_of(std::string_view log);
std::vector<std::string> words_in(std::string_view line);
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// The number at the start of the text, after any spaces.
std::optional<double> leading_number(std::string_view text);
/// What follows the first `mark`. Empty if there is none.
std::string_view text_after(std::string_view line, std::string_view mark);
inline std::optional<double> number_after(std::string_view line, std::string_view mark) {
  return leading_number(text_after(line, mark));
}

/// Rounds a size or a count for use in params, and clamps it to the integers that JSON keeps exactly.
int64_t to_integer(double value);

struct Cell {
  double row = 0;
  double column = 0;
  double value = 0;
};

/// Reads the matrix whose column numbers are on line `at`, and leaves `at` on its last row. Skips cells that say N/A.
std::vector<Cell> read_matrix(const Lines& lines, size_t& at, Collector& collector);

/// The first JSON object that starts a line, if any line contains `mark`. Tools print warnings around it.
std::optional<Json> find_json(const Lines& lines, std::string_view mark, const Collector& collector);

/// Records the GPU of a line "Device 0: NAME" or "Device 0: NAME (BUS ID)", and returns its index.
std::optional<double> read_device_line(const std::string& line, Collector& collector);

}  // namespace reports
