#include "reports/views/communication_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "reports/model/collectives.h"
#include "reports/model/metrics.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

// Past this many, a matrix no longer fits a page, and its range is given instead.
constexpr size_t kMaxMatrixDevices = 16;

using Results = std::vector<const Result*>;
using Cell = std::function<std::string(const Result&)>;

Results results_of(const Report& report, MetricKind kind, const Params& wanted = {}) {
  Results found;
  for (const Result& result : report.results) {
    if (kind_of(result) == kind && result.status != Status::skipped && std::ranges::includes(result.params, wanted))
      found.push_back(&result);
  }
  return found;
}

std::string figure_of(const Result& result) {
  if (!is_usable(result))
    return result.verified == false ? "WRONG" : result.status == Status::timeout ? "HUNG" : "FAILED";
  const double value = result.value.value_or(0) * (result.unit == "s" ? 1e6 : 1e-9);
  return format_number(value, value < 10 ? 2 : value < 100 ? 1 : 0);
}

/// From the row's device to the column's. A pair that was measured once stands on both sides.
void add_matrix(const std::string& title, const Results& results, const Cell& cell, Document& document) {
  const auto by_number = [](const std::string& a, const std::string& b) {
    return std::pair(a.size(), a) < std::pair(b.size(), b);
  };
  std::set<std::string, decltype(by_number)> devices(by_number);
  std::map<std::pair<std::string, std::string>, std::string> cells;
  std::vector<double> values;
  for (const Result* result : results) {
    const std::string peer = text_of(result->params, "peer");
    if (peer.empty() || cell(*result).empty()) continue;
    devices.insert({result->device, peer});
    cells[{result->device, peer}] = cell(*result);
    if (is_usable(*result)) values.push_back(result->value.value_or(0));
  }
  if (devices.size() > kMaxMatrixDevices && !values.empty()) {
    const std::string& unit = results.front()->unit;
    document.add(Paragraph{
        fmt::format("{}: from {} to {}, with a median of {}.", title, format_quantity(std::ranges::min(values), unit),
                    format_quantity(std::ranges::max(values), unit), format_quantity(median(values), unit))});
  }
  if (devices.empty() || devices.size() > kMaxMatrixDevices) return;
  Table table{{{title}}};
  for (const std::string& from : devices) {
    table.columns.push_back({from, true});
    auto& row = table.rows.emplace_back(std::vector{from});
    for (const std::string& to : devices) {
      const auto there = cells.find({from, to});
      const auto found = there != cells.end() ? there : cells.find({to, from});
      row.push_back(found != cells.end() ? found->second : from == to ? "-" : "");
    }
  }
  document.add(std::move(table));
}

void add_peers(const Report& report, Document& document) {
  const Results all = results_of(report, MetricKind::peer_copy);
  if (all.empty()) return;
  document.add(Heading{"Between the cards"});
  add_matrix("Path", all, [](const Result& result) { return text_of(result.details, "path"); }, document);
  for (const std::string method : {"direct", "staged"}) {
    const std::string name = method == "direct" ? "Direct" : "Through the host";
    for (const std::string direction : {"write", "both"}) {
      Results copies = results_of(report, MetricKind::peer_copy, {{"method", method}, {"direction", direction}});
      std::erase_if(copies, [](const Result* result) { return result->params.contains("engine"); });
      add_matrix(name + (direction == "both" ? ", both ways, GB/s" : ", one way, GB/s"), copies, figure_of, document);
    }
    add_matrix(name + ", latency, us", results_of(report, MetricKind::peer_latency, {{"method", method}}), figure_of,
               document);
  }
}

void add_collectives(const Report& report, Document& document) {
  Table table{{{"Collective"}, {"On"}, {"Latency", true}, {"Bus bandwidth", true}}};
  for (const SweepFit& fit : fit_sweeps(report)) {
    table.rows.push_back({fit.collective,
                          fmt::format("{}{}, {}", counted(fit.ranks, fit.on_gpus ? "card" : "rank"),
                                      fit.nodes > 1 ? " in " + counted(fit.nodes, "node") : "", upper(fit.backend)),
                          fit.latency_s ? format_quantity(*fit.latency_s, "s") : "unknown",
                          fit.bus_rate ? format_quantity(*fit.bus_rate, "B/s") : "unknown"});
  }
  if (table.rows.empty()) return;
  for (const Result* barrier : results_of(report, MetricKind::barrier)) {
    if (barrier->value) table.rows.push_back({"barrier", "MPI", format_quantity(*barrier->value, "s"), ""});
  }
  document.add(Heading{"Collectives, fitted over their sizes"});
  document.add(std::move(table));
}

void add_cluster(const Report& report, const Cluster& cluster, Document& document) {
  const std::map<std::string, std::string> meanings{{"nccl", "GPU buffers through NCCL " + cluster.nccl.value_or("")},
                                                    {"cuda-mpi", "GPU buffers through CUDA-aware MPI"},
                                                    {"staged", "GPU buffers, staged through pinned memory"},
                                                    {"host", "host buffers through MPI"}};
  document.add(Heading{"Cluster"});
  Facts facts{
      {{"Ranks", fmt::format("{} on {}", cluster.ranks.size(), counted(cluster.nodes, "node"))},
       {"MPI", cluster.mpi_library},
       {"Transport", meanings.contains(cluster.transport) ? meanings.at(cluster.transport) : cluster.transport}}};
  if (!cluster.mpi_components.empty()) facts.rows.emplace_back("Components", cluster.mpi_components);
  document.add(std::move(facts));
  add_matrix("Bandwidth, GB/s", results_of(report, MetricKind::network_bandwidth), figure_of, document);
  add_matrix("Latency, us", results_of(report, MetricKind::network_latency), figure_of, document);
}

void add_step(const Report& report, Document& document) {
  Table table{{{"Exchange"}, {"Step", true}, {"Gain", true}, {""}}};
  std::map<std::string, const Result*> best;
  for (const Result* result : results_of(report, MetricKind::parallel_step)) {
    if (!is_usable(*result)) continue;
    const Result*& kept = best[text_of(result->params, "method")];
    if (kept == nullptr || result->value < kept->value) kept = result;
  }
  for (const char* method : {"blocking", "overlapped", "bucketed", "pipelined", "none"}) {
    if (!best.contains(method)) continue;
    const Result& result = *best.at(method);
    const auto gain = number_of(result.details, "gain");
    const auto bucket = number_of(result.params, "bucket_bytes");
    table.rows.push_back({method, format_quantity(result.value.value_or(0), "s"), gain ? format_percent(*gain) : "",
                          bucket                               ? "the best bucket is " + format_size(*bucket)
                          : method == std::string_view("none") ? "the products alone"
                                                               : ""});
  }
  if (table.rows.empty()) return;
  document.add(Heading{"A data-parallel step"});
  document.add(std::move(table));
}

void add_balance(const Report& report, Document& document) {
  Results ranks = results_of(report, MetricKind::rank_speed);
  std::erase_if(ranks, [](const Result* result) { return !is_usable(*result); });
  if (ranks.empty()) return;
  std::ranges::stable_sort(ranks, {}, &Result::value);
  Bars bars{ranks.size() > kMaxMatrixDevices ? "The slowest ranks" : "Each rank's speed, the slowest first"};
  const double fastest = ranks.back()->value.value_or(1);
  ranks.resize(std::min(ranks.size(), kMaxMatrixDevices));
  for (const Result* rank : ranks)
    bars.bars.push_back(
        {rank->device, speed_of(*rank), fastest, std::nullopt, format_quantity(speed_of(*rank), rank->unit)});
  document.add(Heading{"Load balance"});
  document.add(std::move(bars));
  Table table{{{"Split"}, {"All ranks", true}, {"Time past the ideal", true}}};
  for (const Result* result : results_of(report, MetricKind::balance)) {
    if (!is_usable(*result)) continue;
    table.rows.push_back({text_of(result->params, "method"), format_quantity(speed_of(*result), result->unit),
                          format_percent(number_of(result->details, "over_ideal").value_or(0))});
  }
  if (!table.rows.empty()) document.add(std::move(table));
}

}  // namespace

void add_communication(const Report& report, Document& document) {
  if (report.cluster) add_cluster(report, *report.cluster, document);
  add_peers(report, document);
  add_collectives(report, document);
  add_step(report, document);
  add_balance(report, document);
}

}  // namespace reports
