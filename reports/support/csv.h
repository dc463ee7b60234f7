#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace reports {

using CsvRow = std::vector<std::string>;

/// Reads CSV with libcsv, a row at a time, so that a caller can stop early. The text must outlive it.
class CsvReader {
 public:
  CsvReader(std::string_view text, char separator);

  /// Nothing at the end of the text, or at a row that has a problem. A blank line is an empty row.
  std::optional<CsvRow> next();

  /// Of the last row that was given or refused, counted as a spreadsheet counts them.
  size_t row_number() const { return row_number_; }

  /// Why reading stopped early, with the remedy. Empty if it did not.
  const std::string& problem() const { return problem_; }

 private:
  void parse_more();
  void parse_chunk();
  void parse_end();
  static void on_cell(void* text, size_t length, void* reader);
  static void on_line_end(int character, void* reader);

  std::string_view unread_;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  CsvRow open_row_;
  std::deque<CsvRow> whole_rows_;
  size_t row_number_ = 0;
  bool after_carriage_return_ = false;
  bool finished_ = false;
  std::string problem_;
};

/// The text in quotes, with its own quotes doubled.
std::string quote_csv_cell(std::string_view text);

}  // namespace reports
