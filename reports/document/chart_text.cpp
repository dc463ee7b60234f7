#include <algorithm>
#include <cmath>

#include "reports/document/chart.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr size_t kMaxWidth = 64;
constexpr std::string_view kMarks = "*o+x#@%=";

class Canvas {
 public:
  Canvas(size_t columns, size_t rows) : lines(rows, std::string(columns, ' ')) {}

  size_t column(double across) const {
    return static_cast<size_t>(std::lround(across * static_cast<double>(lines.front().size() - 1)));
  }
  size_t row(double up) const {
    return static_cast<size_t>(std::lround((1 - up) * static_cast<double>(lines.size() - 1)));
  }

  /// Both points run from 0 to 1.
  void line(Point from, Point to, char mark) {
    const double steps = std::ceil(std::max(std::abs(to.x - from.x) * static_cast<double>(lines.front().size()),
                                            std::abs(to.y - from.y) * static_cast<double>(lines.size())));
    for (int step = 0; step <= steps; ++step) {
      const double along = steps > 0 ? step / steps : 0;
      lines[row(std::lerp(from.y, to.y, along))][column(std::lerp(from.x, to.x, along))] = mark;
    }
  }

  std::vector<std::string> lines;
};

}  // namespace

std::vector<std::string> draw_as_text(const Plot& plot, size_t width) {
  const AxisLayout x(plot.x, plot.series, &Point::x);
  const AxisLayout y(plot.y, plot.series, &Point::y);
  size_t margin = 0;
  for (const double tick : y.ticks()) margin = std::max(margin, y.label(tick).size());
  const size_t columns = std::clamp(width - std::min(width, margin + 12), size_t{20}, kMaxWidth);
  // A whole number of rows to a tick keeps the labels evenly spaced.
  const size_t intervals = std::max<size_t>(y.ticks().size() - 1, 1);
  Canvas canvas(columns, intervals * (12 / intervals) + 1);
  std::vector<std::string> legend;
  for (const Series& series : plot.series) {
    const char mark = kMarks[legend.size() % kMarks.size()];
    legend.push_back(std::string{mark, ' '} + printable(series.name));
    const auto placed = [&](size_t i) { return Point{x.place(series.points[i].x), y.place(series.points[i].y)}; };
    for (size_t i = 0; i < series.points.size(); ++i)
      canvas.line(placed(series.dots || i == 0 ? i : i - 1), placed(i), mark);
  }
  std::vector<std::string> labels(canvas.lines.size());
  for (const double tick : y.ticks()) labels[canvas.row(y.place(tick))] = y.label(tick);
  std::vector<std::string> lines{printable(plot.title + (plot.y.title.empty() ? "" : ", in " + plot.y.title)),
                                 join(legend, "   ")};
  for (size_t row = 0; row < labels.size(); ++row) {
    std::string line = std::string(margin - labels[row].size(), ' ') + labels[row] + " |" + canvas.lines[row];
    lines.push_back(line.erase(line.find_last_not_of(' ') + 1));
  }
  std::string rule(columns, '-');
  std::string scale;
  for (const double tick : x.ticks()) {
    const size_t column = canvas.column(x.place(tick));
    rule[column] = '+';
    if (column > scale.size() || scale.empty()) scale += std::string(column - scale.size(), ' ') + x.label(tick);
  }
  lines.push_back(std::string(margin + 2, ' ') + rule);
  lines.push_back(std::string(margin + 2, ' ') + scale + " " + printable(plot.x.title));
  return lines;
}

}  // namespace reports
