#include <fmt/core.h>

#include "reports/document/chart.h"
#include "reports/document/render.h"

namespace reports {
namespace {

// Narrow enough for its text to be legible on a phone.
constexpr double kWidth = 480;
constexpr double kHeight = 260;
constexpr double kLeft = 104;
constexpr double kRight = kWidth - 26;
constexpr double kTop = 10;
constexpr double kBottom = kHeight - 42;
constexpr size_t kColours = 8;

std::string text_at(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, escape_html(text));
}

}  // namespace

std::string draw_as_svg(const Plot& plot) {
  const AxisLayout x(plot.x, plot.series, &Point::x);
  const AxisLayout y(plot.y, plot.series, &Point::y);
  const auto across = [&x](double value) { return kLeft + x.place(value) * (kRight - kLeft); };
  const auto down = [&y](double value) { return kBottom - y.place(value) * (kBottom - kTop); };
  const std::string title = escape_html(plot.title + (plot.y.title.empty() ? "" : ", in " + plot.y.title));
  std::string svg = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">)", kWidth, kHeight, title);
  for (const double tick : y.ticks()) {
    svg += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", kLeft, down(tick), kRight) +
           text_at(kLeft - 6, down(tick) + 4, "end", y.label(tick));
  }
  for (const double tick : x.ticks()) {
    svg += fmt::format(R"(<path class="grid" d="M{:.1f} {}V{}"/>)", across(tick), kTop, kBottom) +
           text_at(across(tick), kBottom + 16, "middle", x.label(tick));
  }
  svg += text_at((kLeft + kRight) / 2, kHeight - 6, "middle", plot.x.title);
  std::string legend;
  for (size_t i = 0; i < plot.series.size(); ++i) {
    const Series& series = plot.series[i];
    const bool dots = series.dots || series.points.size() == 1;
    std::string path;
    // A line of no length with round ends is a dot.
    for (const Point& point : series.points)
      path += fmt::format("{}{:.1f} {:.1f}{}", dots || path.empty() ? "M" : "L", across(point.x), down(point.y),
                          dots ? "h0" : "");
    svg += fmt::format("\n<path class=\"{} s{}\" d=\"{}\"/>", dots ? "dots" : "curve", i % kColours, path);
    legend +=
        fmt::format(R"( <span class="key"><svg viewBox="0 0 24 10"><path class="{} s{}" d="{}"/></svg>{}</span>)",
                    dots ? "dots" : "curve", i % kColours, dots ? "M12 5h0" : "M1 5H23", escape_html(series.name));
  }
  return fmt::format("<figure><figcaption><strong>{}</strong><br>{}</figcaption>\n{}</svg></figure>", title, legend,
                     svg);
}

}  // namespace reports
