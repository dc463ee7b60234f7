#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/document/render.h"
#include "reports/support/text.h"

namespace reports {
namespace {

// One overlong cell must not pad every row to its length.
constexpr size_t kMaxColumnWidth = 60;

std::string padding(std::string_view text, size_t width) {
  std::string spaces(width - std::min(width, display_width(text)), ' ');
  return spaces;
}

class TextWriter {
 public:
  explicit TextWriter(const TextStyle& style) : style_(style) {}

  std::string write(const Document& document) {
    out_ = styled(printable(document.title), "1") + '\n';
    bool after_heading = false;
    for (const Block& block : document.blocks) {
      if (document.is_page_only(block)) continue;
      if (!after_heading) out_ += '\n';
      after_heading = std::holds_alternative<Heading>(block);
      std::visit([this](const auto& item) { add(item); }, block);
    }
    return out_;
  }

 private:
  std::string styled(const std::string& text, std::string_view code) const {
    return style_.colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  }

  /// Wraps text that starts at column `indent`.
  std::string wrapped(std::string_view text, size_t indent) const {
    std::string result;
    size_t column = indent;
    for (const std::string& word : split(printable(text), ' ')) {
      if (column > indent) {
        const bool fits = column + 1 + display_width(word) <= style_.width;
        result += fits ? " " : '\n' + std::string(indent, ' ');
        column = fits ? column + 1 : indent;
      }
      result += word;
      column += display_width(word);
    }
    return result;
  }

  void add(const Heading& heading) { out_ += styled(printable(heading.text), "1") + '\n'; }

  void add(const Paragraph& paragraph) {
    const std::string text = wrapped(paragraph.text, 2);
    out_ += "  " + (paragraph.stressed ? styled(text, "1") : text) + '\n';
  }

  void add(const Facts& facts) {
    size_t width = 0;
    for (const auto& [name, value] : facts.rows) width = std::max(width, display_width(printable(name)));
    width = std::min(width, kMaxColumnWidth);
    for (const auto& [name, value] : facts.rows) {
      out_ += fmt::format("  {}{}  {}\n", printable(name), padding(printable(name), width), wrapped(value, width + 4));
    }
  }

  void add(const Table& table) {
    std::vector<std::vector<std::string>> lines(1);
    for (const Column& column : table.columns) lines[0].push_back(column.title);
    lines.insert(lines.end(), table.rows.begin(), table.rows.end());
    std::vector<size_t> widths(table.columns.size());
    for (auto& line : lines) {
      line.resize(widths.size());
      for (size_t i = 0; i < widths.size(); ++i) {
        line[i] = printable(line[i]);
        widths[i] = std::max(widths[i], std::min(display_width(line[i]), kMaxColumnWidth));
      }
    }
    for (const auto& line : lines) {
      std::string text;
      for (size_t i = 0; i < widths.size(); ++i) {
        const std::string gap = padding(line[i], widths[i]);
        const size_t start = display_width(text) + 2;
        const bool wraps = i + 1 == widths.size() && start + 24 <= style_.width;
        text += "  " + (table.columns[i].numeric ? gap + line[i] : wraps ? wrapped(line[i], start) : line[i] + gap);
      }
      text.erase(text.find_last_not_of(' ') + 1);
      if (text.empty()) continue;
      out_ += (&line == &lines.front() ? styled(text, "2") : text) + '\n';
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
    add(table_of(bars));
  }

  void add(const Banner& banner) {
    const char* colour = banner.tone == Tone::good ? "1;32" : banner.tone == Tone::bad ? "1;31" : "1;33";
    out_ +=
        fmt::format("  {}  {}\n", styled(printable(banner.word), colour), wrapped(banner.text, banner.word.size() + 4));
  }

  void add(const FindingList& list) {
    constexpr size_t kIndent = 11;
    for (const Finding& finding : list.findings) {
      const char* colour = finding.severity == Severity::error     ? "1;31"
                           : finding.severity == Severity::warning ? "33"
                                                                   : "36";
      out_ += fmt::format("  {}  {}\n", styled(fmt::format("{:7}", name_of(finding.severity)), colour),
                          wrapped(fmt::format("{} [{}]", finding.message, finding.code), kIndent));
      for (const std::string& line : explanation_of(finding))
        out_ += std::string(kIndent, ' ') + wrapped(line, kIndent) + '\n';
    }
  }

  TextStyle style_;
  std::string out_;
};

}  // namespace

Table table_of(const Bars& bars) {
  constexpr double kCells = 24;
  Table table{{{""}, {""}, {""}}};
  for (const Bar& bar : bars.bars) {
    const auto cells = [&bar](double value) {
      return static_cast<size_t>(std::lround(share_of_track(bar, value) * kCells));
    };
    std::string track =
        std::string(cells(bar.value), '#') + std::string(static_cast<size_t>(kCells) - cells(bar.value), '.');
    if (bar.mark) track[std::max<size_t>(cells(*bar.mark), 1) - 1] = '|';
    table.rows.push_back({bar.label, track, bar.text});
  }
  return table;
}

std::string render_text(const Document& document, const TextStyle& style) { return TextWriter(style).write(document); }

}  // namespace reports
