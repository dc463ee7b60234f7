#include <fmt/core.h>

#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/views/json_parts.h"
#include "planner/views/views.h"
#include "planner/workload/scaling.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string describe_fabric(const Fabric& fabric) {
  return fmt::format("{}: {} of bus bandwidth and {} a hop, {}", fabric.title, format_quantity(fabric.bus_rate, "B/s"),
                     format_quantity(fabric.latency_s, "s"),
                     fabric.measured_nodes > 0 ? "fitted on " + counted(fabric.measured_nodes, "machine")
                                               : "both estimates (--network)");
}

std::string limit_text(const Scaling& scaling) {
  const std::string least = format_percent(constants().least_efficiency);
  if (std::ranges::none_of(scaling.points, [](const ScalePoint& point) { return point.throughput.has_value(); }))
    return "The work fits on no number of these cards.";
  if (!scaling.pays_until)
    return fmt::format("More cards keep paying up to {}: each still gives {} of its own speed or more.",
                       format_number(scaling.points.back().gpus), least);
  return fmt::format("More cards stop paying past {}: from there on, each gives under {} of its own speed.",
                     format_number(*scaling.pays_until), least);
}

Plot efficiency_plot(const Scaling& scaling) {
  Series covered{"modelled"};
  Series beyond{"extrapolated"};
  for (const ScalePoint& point : scaling.points) {
    if (!point.throughput) continue;
    if (point.extrapolated && beyond.points.empty() && !covered.points.empty())
      beyond.points.push_back(covered.points.back());
    (point.extrapolated ? beyond : covered).points.push_back({static_cast<double>(point.gpus), 100 * point.efficiency});
  }
  Plot plot{"Scaling efficiency", {"GPUs", Scale::plain, "", true}, {"%"}, {covered, beyond}};
  std::erase_if(plot.series, [](const Series& series) { return series.points.empty(); });
  return plot;
}

}  // namespace

void add_scaling(const Work& work, const Setup& setup, bool asked_for, Document& document) {
  const Scaling scaling = scaling_of(work, setup);
  if (scaling.points.empty()) return;
  Table table{{{"GPUs", true}, {"Machines", true}, {"Speed", true}, {"Efficiency", true}, {""}}};
  for (const ScalePoint& point : scaling.points) {
    table.rows.push_back({format_number(point.gpus), format_number(point.nodes),
                          point.throughput ? rate_text(work, *point.throughput) : "does not fit",
                          point.throughput ? format_percent(point.efficiency) : "",
                          point.extrapolated ? "extrapolated" : ""});
  }
  std::vector<Block> blocks{Heading{"Scaling"}, Paragraph{limit_text(scaling), true}, table};
  if (Plot plot = efficiency_plot(scaling); !plot.series.empty()) blocks.emplace_back(std::move(plot));
  blocks.emplace_back(
      Paragraph{fmt::format("Machines of {} are joined by {}. Each card keeps its batch, so the whole batch grows; a "
                            "model may learn less from each "
                            "item then, which is not counted. Stragglers and shared switches are not counted either.",
                            counted(setup.cards, "card"), describe_fabric(work.fabric()))});
  for (Block& block : blocks) asked_for ? document.add(std::move(block)) : document.add_to_page(std::move(block));
}

std::string cluster_text(const Work& work, const Estimate& estimate) {
  const auto each = estimate.fit.fits != false ? estimate.throughput() : std::nullopt;
  return fmt::format("{} with {} in all, over {}{}. The other figures are for one of them.",
                     counted(work.nodes, "machine"),
                     counted(static_cast<long long>(work.nodes) * estimate.setup.cards, "card"), work.fabric().title,
                     each ? fmt::format(": about {} together{}", rate_text(work, *each * work.nodes),
                                        work.nodes > work.fabric().measured_nodes ? ", extrapolated" : "")
                          : "");
}

void add_layouts(const Plan& plan, Document& document) {
  if (plan.layouts.empty()) return;
  const Work& work = plan.conditions.work;
  const Currency& currency = *plan.conditions.currency;
  const auto money = [&currency](const std::optional<double>& amount) {
    return amount ? format_money(*amount, currency) : "unknown";
  };
  const auto value_of = [](const ClusterLayout& layout) {
    return layout.problem.empty() && layout.total_price > 0.0
               ? layout.throughput.value_or(0) / layout.total_price.value_or(1)
               : 0;
  };
  const double best = value_of(std::ranges::max(plan.layouts, {}, value_of));
  Table table{{{"Machines", true},
               {"Cards each", true},
               {"Price", true},
               {"Network", true},
               {"Speed", true},
               {"At the wall", true},
               {"Speed for the price"}}};
  for (const ClusterLayout& layout : plan.layouts) {
    const std::string value = !layout.problem.empty()    ? "not feasible: " + layout.problem
                              : value_of(layout) == 0    ? "unknown"
                              : value_of(layout) == best ? "the best"
                                                         : format_percent(value_of(layout) / best) + " of the best";
    table.rows.push_back({format_number(layout.nodes), format_number(layout.gpus_per_node), money(layout.total_price),
                          money(layout.network_price), layout.throughput ? rate_text(work, *layout.throughput) : "",
                          format_number(layout.wall_w) + " W",
                          value + (layout.nodes == work.nodes ? " (this plan)" : "")});
  }
  document.add(Heading{"One large machine, or several small ones"});
  document.add(std::move(table));
  document.add(Paragraph{
      "Each row is the best build of its size with this chip. The price includes the network's, which is an estimate. "
      "Each machine needs a circuit of its own, and a free slot for its adapter."});
}

Json scaling_json(const Work& work, const Setup& setup) {
  const Scaling scaling = scaling_of(work, setup);
  if (scaling.points.empty()) return nullptr;
  const Fabric& fabric = work.fabric();
  Json json{{"network",
             {{"name", fabric.name},
              {"bus_rate", tidy(fabric.bus_rate)},
              {"latency_s", fabric.latency_s},
              {"basis", fabric.measured_nodes > 0 ? "measured" : "estimated"}}},
            {"link",
             {{"bus_rate", tidy(setup.link.bus_rate(setup.cards))},
              {"basis", setup.link.measured_bus ? "measured" : "modelled"}}},
            {"pays_until_gpus", write_json(scaling.pays_until)},
            {"points", Json::array()}};
  for (const ScalePoint& point : scaling.points) {
    json["points"].push_back({{"gpus", point.gpus},
                              {"nodes", point.nodes},
                              {"throughput", tidy(point.throughput)},
                              {"efficiency", point.throughput ? Json(tidy(point.efficiency)) : Json()},
                              {"extrapolated", point.extrapolated}});
  }
  return json;
}

Json cluster_json(const Work& work, const Estimate& estimate, const std::vector<ClusterLayout>& layouts) {
  const auto each = estimate.throughput();
  Json json{{"nodes", work.nodes},
            {"gpus", work.nodes * estimate.setup.cards},
            {"throughput", each ? Json(tidy(*each * work.nodes)) : Json()},
            {"extrapolated", work.nodes > std::max(work.fabric().measured_nodes, 1)},
            {"layouts", Json::array()}};
  for (const ClusterLayout& layout : layouts) {
    json["layouts"].push_back({{"nodes", layout.nodes},
                               {"gpus_per_node", layout.gpus_per_node},
                               {"gpu", layout.gpu},
                               {"feasible", layout.problem.empty()},
                               {"total_price", tidy(layout.total_price)},
                               {"network_price", tidy(layout.network_price)},
                               {"throughput", tidy(layout.throughput)},
                               {"wall_w", tidy(layout.wall_w)}});
  }
  return json;
}

}  // namespace planner
