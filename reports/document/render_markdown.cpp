#include <fmt/core.h>

#include "reports/document/render.h"
#include "reports/support/text.h"

namespace reports {
namespace {

std::string escaped(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_[]|#~$!";
  std::string result;
  for (const char c : printable(text)) {
    if (kMarkup.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  // Markdown passes HTML through.
  result = replace_all(result, "&", "&amp;");
  result = replace_all(result, "<", "&lt;");
  return replace_all(result, ">", "&gt;");
}

/// It takes two dollar signs to start a formula, and some forums would show the backslash before a price.
std::string escaped_cell(std::string_view text) {
  if (text.find('$') != text.rfind('$')) return escaped(text);
  return replace_all(escaped(text), "\\$", "$");
}

std::string markdown(const Heading& heading) { return fmt::format("## {}\n", escaped(heading.text)); }

std::string markdown(const Paragraph& paragraph) {
  if (paragraph.bold) return fmt::format("**{}**\n", escaped(paragraph.text));
  return escaped(paragraph.text) + '\n';
}

std::string markdown(const Facts& facts) {
  std::string out;
  for (const auto& [name, value] : facts.rows) {
    // A row without a name continues the one above it.
    out += name.empty() ? "  - " : fmt::format("- **{}:** ", escaped(name));
    out += escaped(value) + "\n";
  }
  return out;
}

std::string markdown(const Table& table) {
  std::string out = "|";
  std::string rule = "\n|";
  for (const Column& column : table.columns) {
    out += fmt::format(" {} |", escaped(column.title));
    rule += column.numeric ? "--:|" : "---|";
  }
  out += rule;
  for (std::vector<std::string> row : table.rows) {
    row.resize(table.columns.size());
    out += "\n|";
    for (size_t i = 0; i < row.size(); ++i) {
      const char* emphasis = table.columns[i].strong && !row[i].empty() ? "**" : "";
      out += fmt::format(" {0}{1}{0} |", emphasis, escaped_cell(row[i]));
    }
  }
  return out + '\n';
}

std::string markdown(const List& list) {
  std::string out;
  for (const std::string& item : list.items) out += "- " + escaped(item) + '\n';
  return out;
}

std::string markdown(const Diagram& diagram) {
  std::string out = "```\n";
  // The indent keeps a line from closing the fence.
  for (const std::string& line : diagram.lines) out += "    " + printable(line) + '\n';
  return out + "```\n";
}

std::string markdown(const Plot& plot) { return markdown(Diagram{draw_as_text(plot, TextStyle().width)}); }

std::string markdown(const Banner& banner) {
  return fmt::format("**{}** {}\n", escaped(banner.word), escaped(banner.text));
}

std::string markdown(const Bars& bars) {
  Table table{.columns = {{bars.caption}, {""}}};
  for (const Bar& bar : bars.bars) table.rows.push_back({bar.label, bar.text});
  return markdown(table);
}

std::string markdown(const FindingList& list) {
  std::string out;
  for (const Finding& finding : list.findings) {
    out += fmt::format("- **{}** ({}): {} {}\n", name_of(finding.severity), escaped(finding.code),
                       escaped(finding.message), escaped(join(explanation_of(finding), " ")));
  }
  return out;
}

}  // namespace

std::string render_markdown(const Document& document) {
  std::string out = fmt::format("# {}\n", escaped(document.title));
  for (const Block& block : document.blocks) {
    if (document.is_html_only(block)) continue;
    out += '\n' + std::visit([](const auto& item) { return markdown(item); }, block);
  }
  return out;
}

}  // namespace reports
