#pragma once

#include <optional>
#include <string>
#include <vector>

namespace reports {

struct Point {
  double x = 0;
  double y = 0;
};

/// What a point stands for, and the command that shows it in full.
struct PointNote {
  std::string text;
  std::string command;
};

struct Series {
  std::string name;
  std::vector<Point> points;
  /// Draws a scatter plot, with no line through the points.
  bool dots = false;
  /// For the web page: one for each point, or none.
  std::vector<PointNote> notes;
  /// For the web page: which colour and shape it has, if not that of its position.
  std::optional<size_t> look;
};

/// How an axis writes its numbers.
enum class Scale {
  plain,
  quantity,
  bytes,
  /// Days since 1970.
  date
};

struct Axis {
  std::string title;
  Scale scale = Scale::plain;
  /// For a quantity, such as "B/s".
  std::string unit;
  bool logarithmic = false;
  /// For a linear axis that is not of dates.
  bool includes_zero = true;
};

/// Curves or points on two axes.
struct Plot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
};

/// The range that an axis covers, with ticks at round numbers.
class AxisLayout {
 public:
  AxisLayout(const Axis& axis, const std::vector<Series>& series, double Point::* coordinate);

  /// The position of the value along the axis, from 0 to 1.
  double place(double value) const;
  const std::vector<double>& ticks() const { return ticks_; }
  std::string label(double tick) const;

 private:
  Axis axis_;
  double low_ = 0;
  double high_ = 1;
  std::vector<double> ticks_;
};

/// For a fixed-width font.
std::vector<std::string> draw_as_text(const Plot& plot, size_t width);
std::string draw_as_svg(const Plot& plot);

}  // namespace reports
