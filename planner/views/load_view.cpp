// How a server slows down for each user as it gets more of them.

#include <fmt/format.h>

#include <algorithm>

#include "planner/views/json_parts.h"
#include "planner/views/labels.h"
#include "planner/views/sections.h"
#include "planner/workload/load_curve.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// One user on llama.cpp is a person at their own machine, who has no use for the curve.
std::vector<LoadPoint> curve_to_show(const Workload& workload, const Estimate& estimate) {
  if (workload.users == 1 && workload.stack != SoftwareStack::vllm) return {};
  std::vector<LoadPoint> points = load_curve(workload, estimate);
  if (points.size() < 2) return {};
  return points;
}

Table table_of(const std::vector<LoadPoint>& points, const Workload& workload) {
  Table table{{{"Users", true}, {"Total tokens/s", true}, {"Each user", true}, {"First token", true}, {""}}};
  for (const LoadPoint& point : points) {
    std::vector<std::string> remarks;
    if (point.users == workload.users) remarks.emplace_back("this workload");
    if (point.latency.queue_s > 0) remarks.emplace_back("requests queue for the KV cache");
    table.rows.push_back({format_number(point.users), rate_number(point.throughput),
                          rate_number(point.latency.user_speed().value_or(0)),
                          format_duration(point.latency.first_token_s), join(remarks, "; ")});
  }
  return table;
}

Plot plot_of(const std::vector<LoadPoint>& points, const Workload& workload, const char* title, Axis y,
             const auto& value_of) {
  Series curve{fmt::format("{} to {} users", points.front().users, format_number(points.back().users))};
  Series own{.name = counted(workload.users, "user"), .dots = true};
  for (const LoadPoint& point : points) {
    curve.points.push_back({point.throughput, value_of(point.latency)});
    if (point.users == workload.users) own.points.push_back(curve.points.back());
  }
  Plot plot{title, {"total tokens/s"}, std::move(y), {curve}};
  if (!own.points.empty()) plot.series.push_back(own);
  return plot;
}

}  // namespace

void add_load_curve(const Workload& workload, const Estimate& estimate, Document& document) {
  const std::vector<LoadPoint> points = curve_to_show(workload, estimate);
  if (points.empty()) return;
  document.add(Heading{"Latency against throughput"});
  document.add(table_of(points, workload));
  document.add(plot_of(points, workload, "Time for each output token", {"ms"},
                       [](const Latency& latency) { return latency.output_token_s.value_or(0) * 1000; }));
  document.add_html_only(plot_of(points, workload, "Time to first token",
                                 {.scale = Scale::quantity, .unit = "s", .logarithmic = true},
                                 [](const Latency& latency) { return latency.first_token_s; }));
}

std::optional<Table> load_table(const Workload& workload, const Estimate& estimate, size_t max_rows) {
  std::vector<LoadPoint> points = curve_to_show(workload, estimate);
  if (points.empty() || max_rows == 0) return std::nullopt;
  while (points.size() > max_rows) {
    const double users = workload.users;
    const bool first_is_further = users / points.front().users > points.back().users / users;
    points.erase(first_is_further ? points.begin() : points.end() - 1);
  }
  return table_of(points, workload);
}

Json load_curve_json(const Workload& workload, const Estimate& estimate) {
  Json list = Json::array();
  for (const LoadPoint& point : load_curve(workload, estimate)) {
    list.push_back({{"users", point.users},
                    {"throughput", point.throughput},
                    {"ttft_s", point.latency.first_token_s},
                    {"tpot_s", write_json(point.latency.output_token_s)},
                    {"queue_s", point.latency.queue_s}});
  }
  return list;
}

}  // namespace planner
