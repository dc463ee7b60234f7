#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/document/render.h"
#include "reports/support/text.h"

namespace reports {
namespace {

// One overlong cell must not pad every row to its length.
constexpr size_t kMaxColumnWidth = 60;
// The last column of a table wraps only if it has this much room.
constexpr size_t kMinWrapWidth = 24;
constexpr size_t kBarWidth = 24;

// ANSI text styles.
constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";
constexpr std::string_view kBoldRed = "1;31";
constexpr std::string_view kBoldGreen = "1;32";
constexpr std::string_view kBoldYellow = "1;33";
constexpr std::string_view kYellow = "33";
constexpr std::string_view kCyan = "36";

using Row = std::vector<std::string>;

std::string_view colour_of(Tone tone) {
  if (tone == Tone::good) return kBoldGreen;
  if (tone == Tone::bad) return kBoldRed;
  return kBoldYellow;
}

std::string_view colour_of(Severity severity) {
  if (severity == Severity::error) return kBoldRed;
  if (severity == Severity::warning) return kYellow;
  return kCyan;
}

std::string padding(std::string_view text, size_t width) {
  std::string spaces(width - std::min(width, display_width(text)), ' ');
  return spaces;
}

/// The header and then the rows, each with one printable cell for every column.
std::vector<Row> printable_rows(const Table& table) {
  std::vector<Row> rows(1);
  for (const Column& column : table.columns) rows.front().push_back(column.title);
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  for (Row& row : rows) {
    row.resize(table.columns.size());
    for (std::string& cell : row) cell = printable(cell);
  }
  return rows;
}

std::vector<size_t> column_widths(const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], std::min(display_width(row[i]), kMaxColumnWidth));
  }
  return widths;
}

size_t filled_width(const Bar& bar, double value) {
  return static_cast<size_t>(std::lround(filled_fraction(bar, value) * static_cast<double>(kBarWidth)));
}

/// Such as "######..|...".
std::string draw_bar(const Bar& bar) {
  std::string track(filled_width(bar, bar.value), '#');
  track.resize(kBarWidth, '.');
  if (bar.mark) track[std::max<size_t>(filled_width(bar, *bar.mark), 1) - 1] = '|';
  return track;
}

class TextWriter {
 public:
  explicit TextWriter(const TextStyle& style) : style_(style) {}

  std::string write(const Document& document) {
    out_ = styled(wrapped(document.title, 0), kBold) + '\n';
    bool after_heading = false;
    for (const Block& block : document.blocks) {
      if (document.is_html_only(block)) continue;
      if (!after_heading) out_ += '\n';
      after_heading = std::holds_alternative<Heading>(block);
      std::visit([this](const auto& item) { add(item); }, block);
    }
    return out_;
  }

 private:
  std::string styled(const std::string& text, std::string_view code) const {
    if (!style_.colour) return text;
    return fmt::format("\x1b[{}m{}\x1b[0m", code, text);
  }

  /// Wraps text that starts at column `indent`.
  std::string wrapped(std::string_view text, size_t indent) const {
    std::string result;
    size_t column = indent;
    for (const std::string& word : split(printable(text), ' ')) {
      const bool starts_line = column == indent;
      const bool fits = column + 1 + display_width(word) <= style_.width;
      if (!starts_line && fits) {
        result += ' ';
        ++column;
      } else if (!starts_line) {
        result += '\n' + std::string(indent, ' ');
        column = indent;
      }
      result += word;
      column += display_width(word);
    }
    return result;
  }

  void add(const Heading& heading) { out_ += styled(printable(heading.text), kBold) + '\n'; }

  void add(const Paragraph& paragraph) {
    std::string text = wrapped(paragraph.text, 2);
    if (paragraph.bold) text = styled(text, kBold);
    out_ += "  " + text + '\n';
  }

  void add(const Facts& facts) {
    size_t width = 0;
    for (const auto& [name, value] : facts.rows) width = std::max(width, display_width(printable(name)));
    width = std::min(width, kMaxColumnWidth);
    for (const auto& [name, value] : facts.rows) {
      out_ += fmt::format("  {}{}  {}\n", printable(name), padding(printable(name), width), wrapped(value, width + 4));
    }
  }

  std::string table_line(const Row& row, const std::vector<Column>& columns, const std::vector<size_t>& widths) const {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += "  ";
      const size_t start = display_width(line);
      const bool is_last = i + 1 == row.size();
      if (columns[i].numeric) {
        line += padding(row[i], widths[i]) + row[i];
      } else if (is_last && start + kMinWrapWidth <= style_.width) {
        line += wrapped(row[i], start);
      } else {
        line += row[i] + padding(row[i], widths[i]);
      }
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return line;
  }

  void add(const Table& table) {
    const std::vector<Row> rows = printable_rows(table);
    const std::vector<size_t> widths = column_widths(rows);
    for (const Row& row : rows) {
      std::string line = table_line(row, table.columns, widths);
      if (line.empty()) continue;
      const bool is_header = &row == &rows.front();
      if (is_header) line = styled(line, kDim);
      out_ += line + '\n';
    }
  }

  void add(const List& list) {
    for (const std::string& item : list.items) out_ += "  - " + wrapped(item, 4) + '\n';
  }

  void add(const Diagram& diagram) {
    for (const std::string& line : diagram.lines) out_ += "  " + printable(line) + '\n';
  }

  void add(const Plot& plot) { add(Diagram{draw_as_text(plot, style_.width)}); }

  void add(const Bars& bars) {
    add(Paragraph{bars.caption});
    Table table{.columns = std::vector<Column>(3)};
    for (const Bar& bar : bars.bars) table.rows.push_back({bar.label, draw_bar(bar), bar.text});
    add(table);
  }

  void add(const Banner& banner) {
    const std::string word = styled(printable(banner.word), colour_of(banner.tone));
    out_ += fmt::format("  {}  {}\n", word, wrapped(banner.text, banner.word.size() + 4));
  }

  void add(const FindingList& list) {
    constexpr size_t kIndent = 11;
    for (const Finding& finding : list.findings) {
      const std::string severity = styled(fmt::format("{:7}", name_of(finding.severity)), colour_of(finding.severity));
      const std::string message = fmt::format("{} [{}]", finding.message, finding.code);
      out_ += fmt::format("  {}  {}\n", severity, wrapped(message, kIndent));
      for (const std::string& line : explanation_of(finding))
        out_ += std::string(kIndent, ' ') + wrapped(line, kIndent) + '\n';
    }
  }

  TextStyle style_;
  std::string out_;
};

}  // namespace

std::string render_text(const Document& document, const TextStyle& style) { return TextWriter(style).write(document); }

}  // namespace reports
