#include <fmt/core.h>

#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/views/json_parts.h"
#include "planner/views/labels.h"
#include "planner/views/sections.h"
#include "planner/workload/scaling.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string network_text(const NetworkFabric& fabric) {
  std::string source = "both estimated (--network)";
  if (fabric.measured_nodes > 0) source = "fitted to measurements on " + counted(fabric.measured_nodes, "machine");
  return fmt::format("{}: {} of bus bandwidth and {} of latency per hop, {}", fabric.title,
                     format_quantity(fabric.bus_rate, "B/s"), format_quantity(fabric.latency_s, "s"), source);
}

std::string scaling_limit_text(const Scaling& scaling) {
  const std::string threshold = format_percent(constants().least_efficiency);
  if (std::ranges::none_of(scaling.points, [](const ScalePoint& point) { return point.throughput.has_value(); }))
    return "The workload does not fit on any number of these GPUs.";
  if (!scaling.max_efficient_gpus)
    return fmt::format("Adding GPUs pays off all the way to {}: scaling efficiency stays at {} or more.",
                       format_number(scaling.points.back().gpus), threshold);
  return fmt::format("Adding GPUs stops paying off after {}: scaling efficiency then falls below {}.",
                     format_number(*scaling.max_efficient_gpus), threshold);
}

Table scaling_table(const Workload& workload, const Scaling& scaling) {
  Table table{{{"GPUs", true}, {"Machines", true}, {"Speed", true}, {"Efficiency", true}, {""}}};
  for (const ScalePoint& point : scaling.points) {
    std::string speed = "does not fit";
    std::string efficiency;
    if (point.throughput) {
      speed = rate_text(workload, *point.throughput);
      efficiency = format_percent(point.efficiency);
    }
    const char* remark = point.extrapolated ? "extrapolated" : "";
    table.rows.push_back({format_number(point.gpus), format_number(point.nodes), speed, efficiency, remark});
  }
  return table;
}

Plot efficiency_plot(const Scaling& scaling) {
  Series modelled{"modelled"};
  Series extrapolated{"extrapolated"};
  for (const ScalePoint& point : scaling.points) {
    if (!point.throughput) continue;
    const Point plotted{static_cast<double>(point.gpus), 100 * point.efficiency};
    if (!point.extrapolated) {
      modelled.points.push_back(plotted);
      continue;
    }
    // The second curve starts where the first ends, so that the line has no gap.
    if (extrapolated.points.empty() && !modelled.points.empty()) extrapolated.points.push_back(modelled.points.back());
    extrapolated.points.push_back(plotted);
  }
  Plot plot{"Scaling efficiency", {.title = "GPUs", .logarithmic = true}, {"%"}, {modelled, extrapolated}};
  std::erase_if(plot.series, [](const Series& series) { return series.points.empty(); });
  return plot;
}

/// Zero if the layout is not feasible, or its price or throughput is unknown.
double throughput_per_price(const ClusterLayout& layout) {
  if (!layout.problem.empty() || layout.total_price.value_or(0) <= 0) return 0;
  return layout.throughput.value_or(0) / *layout.total_price;
}

std::string layout_value_text(const ClusterLayout& layout, double best_value) {
  if (layout.problem == "over_budget") return "over the budget";
  if (!layout.problem.empty()) return "not feasible: " + layout.problem;
  const double value = throughput_per_price(layout);
  if (value == 0) return "unknown";
  if (value == best_value) return "the best";
  return format_percent(value / best_value) + " of the best";
}

std::vector<std::string> layout_row(const ClusterLayout& layout, double best_value,
                                    const OperatingConditions& conditions) {
  const Currency& currency = *conditions.currency;
  std::string speed;
  if (layout.throughput) speed = rate_text(conditions.workload, *layout.throughput);
  std::string value = layout_value_text(layout, best_value);
  if (layout.nodes == conditions.workload.nodes) value += " (this plan)";
  return {format_number(layout.nodes),
          format_number(layout.gpus_per_node),
          price_text(layout.total_price, currency),
          price_text(layout.network_price, currency),
          speed,
          watts_text(layout.wall_w),
          value};
}

Json scale_point_json(const ScalePoint& point) {
  std::optional<double> efficiency;
  if (point.throughput) efficiency = point.efficiency;
  return {{"gpus", point.gpus},
          {"nodes", point.nodes},
          {"throughput", rounded(point.throughput)},
          {"efficiency", rounded(efficiency)},
          {"extrapolated", point.extrapolated}};
}

Json scaling_json(const Scaling& scaling, const NetworkFabric& fabric, const MachineModel& machine_model) {
  const char* network_basis = fabric.measured_nodes > 0 ? "measured" : "estimated";
  Json json{{"network",
             {{"name", fabric.name},
              {"bus_rate", rounded(fabric.bus_rate)},
              {"latency_s", fabric.latency_s},
              {"basis", network_basis}}},
            {"link",
             {{"bus_rate", rounded(machine_model.link.bus_rate(machine_model.cards))},
              {"basis", basis_name(machine_model.link.measured_allreduce.has_value())}}},
            {"pays_until_gpus", write_json(scaling.max_efficient_gpus)},
            {"points", Json::array()}};
  for (const ScalePoint& point : scaling.points) json["points"].push_back(scale_point_json(point));
  return json;
}

std::optional<double> cluster_throughput(const Workload& workload, const Estimate& estimate) {
  const auto per_machine = estimate.throughput();
  if (!per_machine) return std::nullopt;
  return *per_machine * workload.nodes;
}

Json cluster_json(const Workload& workload, const Estimate& estimate, const std::vector<ClusterLayout>& layouts) {
  Json json{{"nodes", workload.nodes},
            {"gpus", workload.nodes * estimate.machine_model.cards},
            {"throughput", rounded(cluster_throughput(workload, estimate))},
            {"extrapolated", workload.nodes > std::max(workload.fabric().measured_nodes, 1)},
            {"layouts", Json::array()}};
  for (const ClusterLayout& layout : layouts) {
    json["layouts"].push_back({{"nodes", layout.nodes},
                               {"gpus_per_node", layout.gpus_per_node},
                               {"gpu", layout.gpu},
                               {"feasible", layout.problem.empty()},
                               {"over_budget", layout.problem == "over_budget"},
                               {"total_price", rounded(layout.total_price)},
                               {"network_price", rounded(layout.network_price)},
                               {"throughput", rounded(layout.throughput)},
                               {"wall_w", rounded(layout.wall_w)}});
  }
  return json;
}

}  // namespace

void add_scaling(const Workload& workload, const MachineModel& machine_model, bool requested, Document& document) {
  const Scaling scaling = scaling_of(workload, machine_model);
  if (scaling.points.empty()) return;
  const auto add = [&](Block block) {
    if (requested) {
      document.add(std::move(block));
    } else {
      document.add_html_only(std::move(block));
    }
  };
  add(Heading{"Scaling"});
  add(Paragraph{.text = scaling_limit_text(scaling), .bold = true});
  add(scaling_table(workload, scaling));
  if (Plot plot = efficiency_plot(scaling); !plot.series.empty()) add(std::move(plot));
  add(Paragraph{fmt::format(
      "Machines with {} each are connected by {}. The batch per GPU is fixed, so the global batch grows "
      "with the GPU count. Slower convergence from a larger batch, stragglers and shared switches are not modelled.",
      counted(machine_model.cards, "GPU"), network_text(workload.fabric()))});
}

std::string cluster_text(const Workload& workload, const Estimate& estimate) {
  const long long gpus = static_cast<long long>(workload.nodes) * estimate.machine_model.cards;
  std::string text = fmt::format("{} with {} in total, over {}", counted(workload.nodes, "machine"),
                                 counted(gpus, "GPU"), workload.fabric().title);
  const auto throughput = cluster_throughput(workload, estimate);
  if (throughput && estimate.fit.fits != false) {
    text += fmt::format(": about {} combined", rate_text(workload, *throughput));
    if (workload.nodes > workload.fabric().measured_nodes) text += ", extrapolated";
  }
  return text + ". Parts, speed and power are per machine.";
}

Table layouts_table(const Plan& plan) {
  const double best_value = throughput_per_price(std::ranges::max(plan.layouts, {}, throughput_per_price));
  Table table{{{"Machines", true},
               {"GPUs each", true},
               {"Price", true},
               {"Network", true},
               {"Speed", true},
               {"At the wall", true},
               {"Speed for the price"}}};
  for (const ClusterLayout& layout : plan.layouts)
    table.rows.push_back(layout_row(layout, best_value, plan.conditions));
  return table;
}

void add_layouts(const Plan& plan, Document& document) {
  if (plan.layouts.empty()) return;
  document.add(Heading{"One large machine, or several small ones"});
  document.add(layouts_table(plan));
  document.add(
      Paragraph{"Each row is the best build of its size with this GPU model. The price includes the estimated cost of "
                "the network. Each machine needs its own circuit, and a free slot for its network adapter."});
}

void add_scaling_json(const Workload& workload, const Estimate& estimate, const std::vector<ClusterLayout>& layouts,
                      Json& json) {
  const Scaling scaling = scaling_of(workload, estimate.machine_model);
  if (!scaling.points.empty()) json["scaling"] = scaling_json(scaling, workload.fabric(), estimate.machine_model);
  if (workload.nodes > 1 || !layouts.empty()) json["cluster"] = cluster_json(workload, estimate, layouts);
}

}  // namespace planner
