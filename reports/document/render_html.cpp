#include <fmt/core.h>

#include "reports/document/render.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --good: #1a9e77; --doubtful: #d90; --bad: #d33; }
body { background: Canvas; color: CanvasText; font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.5rem; }
h2 { font-size: 1.1rem; margin-top: 2rem; border-bottom: 1px solid #8886; }
dl { display: grid; grid-template-columns: fit-content(35%) minmax(0, 1fr); gap: .25rem 1rem; }
dt { font-weight: 600; }
dd { margin: 0; }
.scroll, pre { overflow-x: auto; }
pre { font-size: .85rem; line-height: 1.3; }
table { border-collapse: collapse; margin-bottom: .75rem; }
th, td { padding: .2rem 1rem .2rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid #8883; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.finding { border-left: 4px solid #48c; padding-left: .75rem; }
.warning { border-color: #d90; }
.error { border-color: #d33; }
figure { margin: 1rem 0; max-width: 36rem; break-inside: avoid; }
svg text { font-size: 12px; fill: currentColor; }
.good { --tone: var(--good); } .doubtful { --tone: var(--doubtful); } .bad { --tone: var(--bad); }
.banner { border: 2px solid var(--tone); border-left-width: 12px; border-radius: 6px; padding: .6rem 1rem; font-size: 1.05rem; }
.banner strong { display: block; font-size: 1.3rem; }
.bars { max-width: none; break-inside: auto; }
.bar { display: grid; grid-template-columns: 11rem minmax(0, 1fr) 17rem; gap: 0 .75rem; align-items: center; margin: .15rem 0; }
.track { position: relative; height: .85rem; background: #8882; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
.track i { display: block; height: 100%; background: var(--tone); }
.track b { position: absolute; top: -3px; bottom: -3px; border-left: 2px solid; }
figure:not(.bars) { display: inline-block; width: 100%; max-width: 30rem; vertical-align: top; }
@media (max-width: 44rem) {
  .bar { grid-template-columns: auto minmax(0, 1fr); margin: .5rem 0; font-size: .9rem; }
  .bar > :last-child { text-align: right; }
  .track { grid-row: 2; grid-column: 1 / 3; }
  svg text { font-size: 14px !important; }
  table { font-size: .85rem; }
}
@media print {
  :root { color-scheme: light; }
  body { margin: 0; font-size: 9pt; line-height: 1.25; }
  h1 { font-size: 13pt; margin: 0; }
  h2 { font-size: 10pt; margin: 8pt 0 2pt; break-after: avoid; }
  p, ul, table { margin: 4pt 0; }
  th, td { padding-block: 0; font-size: 8pt; }
  .finding { font-size: 8pt; }
  .banner { font-size: 10pt; padding-block: 4pt; }
  tr, .finding, .bar { break-inside: avoid; }
  .scroll, pre { overflow: visible; }
  figure:not(.bars) { max-width: 49%; }
}
.grid { stroke: #8884; }
.curve, .dots { fill: none; stroke-width: 2; stroke-linejoin: round; }
.dots { stroke-width: 7; stroke-linecap: round; }
.key { white-space: nowrap; margin-right: .6rem; }
.key svg { width: 24px; margin-right: .3rem; }
.s0 { stroke: #2f7ed8; } .s1 { stroke: #e07b00; } .s2 { stroke: #1a9e77; } .s3 { stroke: #c2559c; }
.s4 { stroke: #8a6fdf; } .s5 { stroke: #a3832c; } .s6 { stroke: #19a7c2; } .s7 { stroke: #888; }
.curve.s1, .curve.s3, .curve.s5, .curve.s7 { stroke-dasharray: 6 3; }
)css";

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escape_html(text));
}

std::string table_cell(std::string_view tag, std::string_view text, const Column& column) {
  if (!column.numeric) return element(tag, text);
  return fmt::format(R"(<{0} class="number">{1}</{0}>)", tag, escape_html(text));
}

std::string html(const Heading& heading) { return element("h2", heading.text); }

std::string html(const Paragraph& paragraph) {
  if (paragraph.bold) return "<p>" + element("strong", paragraph.text) + "</p>";
  return element("p", paragraph.text);
}

std::string html(const Facts& facts) {
  std::string out = "<dl>\n";
  for (const auto& [name, value] : facts.rows) out += element("dt", name) + element("dd", value) + '\n';
  return out + "</dl>";
}

std::string html(const Table& table) {
  std::string out = "<div class=\"scroll\"><table>\n<tr>";
  for (const Column& column : table.columns) out += table_cell("th", column.title, column);
  for (std::vector<std::string> row : table.rows) {
    row.resize(table.columns.size());
    out += "</tr>\n<tr>";
    for (size_t i = 0; i < row.size(); ++i) out += table_cell("td", row[i], table.columns[i]);
  }
  return out + "</tr>\n</table></div>";
}

std::string html(const List& list) {
  std::string out = "<ul>\n";
  for (const std::string& item : list.items) out += element("li", item) + '\n';
  return out + "</ul>";
}

std::string html(const Diagram& diagram) {
  std::string out = "<pre>\n";
  for (const std::string& line : diagram.lines) out += escape_html(line) + '\n';
  return out + "</pre>";
}

std::string html(const FindingList& list) {
  std::string out;
  for (const Finding& finding : list.findings) {
    std::vector<std::string> lines = explanation_of(finding);
    for (std::string& line : lines) line = escape_html(line);
    out += fmt::format("<p class=\"finding {0}\"><strong>{0}</strong> {1} {2}<br>{3}</p>\n", name_of(finding.severity),
                       escape_html(finding.message), element("code", finding.code), join(lines, "<br>"));
  }
  return out;
}

std::string html(const Banner& banner) {
  return fmt::format(R"(<p class="banner {}">{} {}</p>)", name_of(banner.tone), element("strong", banner.word),
                     escape_html(banner.text));
}

std::string bar_row(const Bar& bar) {
  std::string track = fmt::format(R"(<i style="width:{:.1f}%"></i>)", 100 * filled_fraction(bar, bar.value));
  if (bar.mark) track += fmt::format(R"(<b style="left:{:.1f}%"></b>)", 99.6 * filled_fraction(bar, *bar.mark));
  return fmt::format(R"(<div class="bar {}">{}<span class="track">{}</span>{}</div>)", name_of(bar.tone),
                     element("span", bar.label), track, element("span", bar.text));
}

std::string html(const Bars& bars) {
  std::string out = "<figure class=\"bars\">" + element("figcaption", bars.caption) + '\n';
  for (const Bar& bar : bars.bars) out += bar_row(bar) + '\n';
  return out + "</figure>";
}

std::string html(const Plot& plot) { return draw_as_svg(plot); }

}  // namespace

std::string escape_html(std::string_view text) {
  // The ampersand goes first, because the other replacements add ampersands.
  std::string result = replace_all(printable(text), "&", "&amp;");
  result = replace_all(result, "<", "&lt;");
  result = replace_all(result, ">", "&gt;");
  return replace_all(result, "\"", "&quot;");
}

std::string render_html(const Document& document) {
  std::string out = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, "
      "initial-scale=1\">\n{}\n<style>{}</style>\n</head>\n<body>\n{}\n",
      element("title", document.title), kStyle, element("h1", document.title));
  for (const Block& block : document.blocks)
    out += std::visit([](const auto& item) { return html(item); }, block) + '\n';
  return out + "</body>\n</html>\n";
}

}  // namespace reports
