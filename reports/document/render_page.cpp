// planner/web/src/document.ts has the types of this JSON.

#include <algorithm>

#include "reports/document/render.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace reports {
namespace {

Json page_block(const Heading& heading) { return {{"type", "heading"}, {"text", heading.text}}; }

Json page_block(const Paragraph& paragraph) {
  return {{"type", "paragraph"}, {"text", paragraph.text}, {"bold", paragraph.bold}};
}

Json page_block(const Facts& facts) { return {{"type", "facts"}, {"rows", facts.rows}}; }

Json page_block(const Table& table) {
  Json columns = Json::array();
  for (const Column& column : table.columns) columns.push_back({{"title", column.title}, {"numeric", column.numeric}});
  return {{"type", "table"}, {"columns", columns}, {"rows", table.rows}, {"commands", table.commands}};
}

Json page_block(const List& list) { return {{"type", "list"}, {"items", list.items}}; }

Json page_block(const Diagram& diagram) { return {{"type", "diagram"}, {"lines", diagram.lines}}; }

Json page_block(const FindingList& list) {
  Json findings = Json::array();
  for (const Finding& finding : list.findings) {
    findings.push_back({{"severity", name_of(finding.severity)},
                        {"code", finding.code},
                        {"message", finding.message},
                        {"explanation", explanation_of(finding)}});
  }
  return {{"type", "findings"}, {"findings", findings}};
}

Json page_block(const Banner& banner) {
  return {{"type", "banner"}, {"tone", name_of(banner.tone)}, {"word", banner.word}, {"text", banner.text}};
}

Json page_bar(const Bar& bar) {
  Json parts = Json::array();
  for (const BarPart& part : bar.parts)
    parts.push_back({{"name", part.name}, {"share", filled_fraction(bar, part.value)}, {"text", part.text}});
  Json json{{"label", bar.label}, {"text", bar.text}, {"tone", name_of(bar.tone)}, {"parts", parts}};
  json["share"] = filled_fraction(bar, bar.value);
  if (bar.mark) json["mark"] = filled_fraction(bar, *bar.mark);
  return json;
}

Json page_block(const Bars& bars) {
  Json rows = Json::array();
  for (const Bar& bar : bars.bars) rows.push_back(page_bar(bar));
  return {{"type", "bars"}, {"caption", bars.caption}, {"bars", rows}};
}

Json page_axis(const Axis& axis, const AxisLayout& layout) {
  Json ticks = Json::array();
  for (const double tick : layout.ticks()) ticks.push_back({{"at", layout.place(tick)}, {"label", layout.label(tick)}});
  return {{"title", axis.title}, {"logarithmic", axis.logarithmic}, {"ticks", ticks}};
}

/// Positions are shares of the axes, so that the page can draw them at any size.
Json page_series(const Series& series, size_t position, const AxisLayout& x, const AxisLayout& y) {
  Json points = Json::array();
  for (size_t i = 0; i < series.points.size(); ++i) {
    Json point{{"x", x.place(series.points[i].x)}, {"y", y.place(series.points[i].y)}};
    if (i < series.notes.size()) point.update({{"text", series.notes[i].text}, {"command", series.notes[i].command}});
    points.push_back(std::move(point));
  }
  return {{"name", series.name},
          {"dots", series.dots || series.points.size() == 1},
          {"look", series.look.value_or(position)},
          {"points", points}};
}

Json page_block(const Plot& plot) {
  const AxisLayout x(plot.x, plot.series, &Point::x);
  const AxisLayout y(plot.y, plot.series, &Point::y);
  Json all_series = Json::array();
  for (const Series& series : plot.series) all_series.push_back(page_series(series, all_series.size(), x, y));
  return {{"type", "plot"},
          {"title", plot.title},
          {"x", page_axis(plot.x, x)},
          {"y", page_axis(plot.y, y)},
          {"series", all_series}};
}

/// As in the other formats, a user's text loses what could hide or reorder the text around it.
void make_printable(Json& json) {
  if (json.is_string()) json = printable(json.get_ref<const std::string&>());
  if (json.is_structured()) std::ranges::for_each(json, make_printable);
}

}  // namespace

std::string render_page(const Document& document) {
  Json page{{"title", document.title}, {"figures", Json::array()}, {"blocks", Json::array()}};
  for (const KeyFigure& figure : document.key_figures) {
    page["figures"].push_back(
        {{"name", figure.name}, {"value", figure.value}, {"unit", figure.unit}, {"note", figure.note}});
  }
  for (const Block& block : document.blocks)
    page["blocks"].push_back(std::visit([](const auto& item) { return page_block(item); }, block));
  make_printable(page);
  return page.dump();
}

}  // namespace reports
