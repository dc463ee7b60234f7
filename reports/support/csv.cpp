#include "reports/support/csv.h"

#include <csv.h>

#include <utility>

namespace reports {
namespace {

constexpr size_t kMaxColumns = 16384;
constexpr size_t kMaxChunkBytes = 4096;

void destroy(csv_parser* parser) {
  csv_free(parser);
  delete parser;
}

}  // namespace

CsvReader::CsvReader(std::string_view text, char separator) : unread_(text), parser_(new csv_parser{}, destroy) {
  csv_init(parser_.get(), CSV_REPALL_NL);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
  csv_set_blk_size(parser_.get(), size_t{1} << 20U);
}

std::optional<CsvRow> CsvReader::next() {
  while (whole_rows_.empty() && !finished_) parse_more();
  ++row_number_;
  if (whole_rows_.empty()) return std::nullopt;
  CsvRow row = std::move(whole_rows_.front());
  whole_rows_.pop_front();
  return row;
}

void CsvReader::parse_more() {
  if (unread_.empty()) {
    parse_end();
  } else {
    parse_chunk();
  }
  if (open_row_.size() > kMaxColumns) problem_ = "past the limit of 16,384 columns. Check that it is the right file.";
  if (!problem_.empty()) finished_ = true;
}

void CsvReader::parse_end() {
  csv_set_opts(parser_.get(), CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(parser_.get(), on_cell, on_line_end, this) != 0)
    problem_ = "a quote is opened and never closed. Close it.";
  finished_ = true;
}

void CsvReader::parse_chunk() {
  // Strict only inside quotes: an inch mark in a plain cell is common, but a stray quote in a quoted cell would swallow
  // the rows after it. So a chunk holds one quote at most, at its start.
  std::string_view chunk = unread_.substr(0, kMaxChunkBytes);
  chunk = chunk.substr(0, chunk.find('"', 1));
  unread_.remove_prefix(chunk.size());
  csv_set_opts(parser_.get(), parser_->quoted != 0 ? CSV_REPALL_NL | CSV_STRICT : CSV_REPALL_NL);
  if (csv_parse(parser_.get(), chunk.data(), chunk.size(), on_cell, on_line_end, this) != chunk.size())
    problem_ = "text follows a closing quote. Put the whole cell in quotes, and double any quote inside it.";
}

void CsvReader::on_cell(void* text, size_t length, void* reader) {
  static_cast<CsvReader*>(reader)->open_row_.emplace_back(std::string_view(static_cast<const char*>(text), length));
}

void CsvReader::on_line_end(int character, void* reader) {
  CsvReader& self = *static_cast<CsvReader*>(reader);
  // libcsv reports both halves of CR LF.
  const bool second_half = character == '\n' && self.after_carriage_return_ && self.open_row_.empty();
  self.after_carriage_return_ = character == '\r';
  if (second_half || self.open_row_.size() > kMaxColumns) return;
  self.whole_rows_.push_back(std::exchange(self.open_row_, {}));
}

std::string quote_csv_cell(std::string_view text) {
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), ' ');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  return quoted;
}

}  // namespace reports
