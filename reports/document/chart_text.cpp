#include <algorithm>
#include <cmath>
#include <optional>

#include "reports/document/chart.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr size_t kMaxWidth = 64;
constexpr std::string_view kMarks = "*o+x#@%=";

class Canvas {
 public:
  Canvas(size_t columns, size_t rows) : lines(rows, std::string(columns, ' ')) {}

  size_t column(double x) const {
    return static_cast<size_t>(std::lround(x * static_cast<double>(lines.front().size() - 1)));
  }
  size_t row(double y) const {
    return static_cast<size_t>(std::lround((1 - y) * static_cast<double>(lines.size() - 1)));
  }

  /// Coordinates are from 0 to 1.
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

void draw_series(const Series& series, char mark, const AxisLayout& x, const AxisLayout& y, Canvas& canvas) {
  std::optional<Point> previous;
  for (const Point& point : series.points) {
    const Point placed{x.place(point.x), y.place(point.y)};
    canvas.line(previous.value_or(placed), placed, mark);
    if (!series.dots) previous = placed;
  }
}

/// Appends the canvas, with the y axis and its labels in a left margin.
void append_rows(const Canvas& canvas, const AxisLayout& y, size_t margin, std::vector<std::string>& lines) {
  std::vector<std::string> labels(canvas.lines.size());
  for (const double tick : y.ticks()) labels[canvas.row(y.place(tick))] = y.label(tick);
  for (size_t row = 0; row < labels.size(); ++row) {
    std::string line = std::string(margin - labels[row].size(), ' ') + labels[row] + " |" + canvas.lines[row];
    lines.push_back(line.erase(line.find_last_not_of(' ') + 1));
  }
}

std::string x_axis_line(const Canvas& canvas, const AxisLayout& x) {
  std::string line(canvas.lines.front().size(), '-');
  for (const double tick : x.ticks()) line[canvas.column(x.place(tick))] = '+';
  return line;
}

/// A label that would touch the one before it is left out.
std::string x_axis_labels(const Canvas& canvas, const AxisLayout& x) {
  std::string labels;
  for (const double tick : x.ticks()) {
    const size_t column = canvas.column(x.place(tick));
    if (column > labels.size() || labels.empty()) labels += std::string(column - labels.size(), ' ') + x.label(tick);
  }
  return labels;
}

}  // namespace

std::vector<std::string> draw_as_text(const Plot& plot, size_t width) {
  const AxisLayout x(plot.x, plot.series, &Point::x);
  const AxisLayout y(plot.y, plot.series, &Point::y);
  size_t margin = 0;
  for (const double tick : y.ticks()) margin = std::max(margin, y.label(tick).size());
  const size_t columns = std::clamp(width - std::min(width, margin + 12), size_t{20}, kMaxWidth);
  // A whole number of rows between ticks keeps the labels evenly spaced.
  const size_t intervals = std::max<size_t>(y.ticks().size() - 1, 1);
  Canvas canvas(columns, intervals * (12 / intervals) + 1);

  std::vector<std::string> legend;
  for (const Series& series : plot.series) {
    const char mark = kMarks[legend.size() % kMarks.size()];
    legend.push_back(std::string{mark, ' '} + printable(series.name));
    draw_series(series, mark, x, y, canvas);
  }

  std::string title = plot.title;
  if (!plot.y.title.empty()) title += ", in " + plot.y.title;
  std::vector<std::string> lines{printable(title), join(legend, "   ")};
  append_rows(canvas, y, margin, lines);
  const std::string indent(margin + 2, ' ');
  lines.push_back(indent + x_axis_line(canvas, x));
  lines.push_back(indent + x_axis_labels(canvas, x) + " " + printable(plot.x.title));
  return lines;
}

}  // namespace reports
