#include "reports/views/communication_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/diagnosis/diagnosis.h"
#include "reports/model/collectives.h"
#include "reports/model/metrics.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

// Past this many, a matrix no longer fits a page, and its range is given instead.
constexpr size_t kMaxMatrixDevices = 16;

using Results = std::vector<const Result*>;

/// Includes failed results, but not skipped ones.
Results attempted_results(const Report& report, MetricKind kind, const Params& wanted = {}) {
  Results found;
  for (const Result& result : report.results) {
    if (kind_of(result) == kind && result.status != Status::skipped && std::ranges::includes(result.params, wanted))
      found.push_back(&result);
  }
  return found;
}

int decimals_for_three_digits(double value) {
  if (value < 10) return 2;
  if (value < 100) return 1;
  return 0;
}

/// In microseconds or GB/s.
std::string value_cell(const Result& result) {
  if (result.verified == false) return "WRONG";
  if (result.status == Status::timeout) return "HUNG";
  if (!is_usable(result)) return "FAILED";
  const double scale = result.unit == "s" ? 1e6 : 1e-9;
  const double value = result.value.value_or(0) * scale;
  return format_number(value, decimals_for_three_digits(value));
}

std::string path_cell(const Result& result) { return text_of(result.details, "path"); }

/// Sorts "gpu10" after "gpu9".
struct ByDeviceNumber {
  bool operator()(const std::string& a, const std::string& b) const {
    return std::pair(a.size(), a) < std::pair(b.size(), b);
  }
};

/// Results for pairs of devices, from the row's device to the column's.
struct PairMatrix {
  std::set<std::string, ByDeviceNumber> devices;
  std::map<std::pair<std::string, std::string>, std::string> cells;
  std::vector<double> values;

  /// A pair that was measured in one direction is shown in both.
  std::string cell(const std::string& from, const std::string& to) const {
    if (const auto forward = cells.find({from, to}); forward != cells.end()) return forward->second;
    if (const auto reverse = cells.find({to, from}); reverse != cells.end()) return reverse->second;
    if (from == to) return "-";
    return "";
  }
};

using CellFormatter = std::string (*)(const Result&);

PairMatrix pair_matrix(const Results& results, CellFormatter format_cell) {
  PairMatrix matrix;
  for (const Result* result : results) {
    const std::string peer = text_of(result->params, "peer");
    const std::string cell = format_cell(*result);
    if (peer.empty() || cell.empty()) continue;
    matrix.devices.insert(result->device);
    matrix.devices.insert(peer);
    matrix.cells[{result->device, peer}] = cell;
    if (is_usable(*result)) matrix.values.push_back(result->value.value_or(0));
  }
  return matrix;
}

Table matrix_table(const std::string& title, const PairMatrix& matrix) {
  Table table{{{title}}};
  for (const std::string& from : matrix.devices) {
    table.columns.push_back({from, true});
    auto& row = table.rows.emplace_back(std::vector{from});
    for (const std::string& to : matrix.devices) row.push_back(matrix.cell(from, to));
  }
  return table;
}

void add_matrix(const std::string& title, const Results& results, CellFormatter format_cell, Document& document) {
  const PairMatrix matrix = pair_matrix(results, format_cell);
  if (matrix.devices.empty()) return;
  if (matrix.devices.size() <= kMaxMatrixDevices) {
    document.add(matrix_table(title, matrix));
  } else if (!matrix.values.empty()) {
    const std::string& unit = results.front()->unit;
    const auto [min, max] = std::ranges::minmax(matrix.values);
    document.add(Paragraph{fmt::format("{}: from {} to {}, with a median of {}.", title, format_quantity(min, unit),
                                       format_quantity(max, unit), format_quantity(median(matrix.values), unit))});
  }
}

void add_peer_method(const Report& report, const std::string& method, const std::string& title, Document& document) {
  const auto copies = [&](const std::string& direction) {
    Results results = attempted_results(report, MetricKind::peer_copy, {{"method", method}, {"direction", direction}});
    std::erase_if(results, [](const Result* result) { return result->params.contains("engine"); });
    return results;
  };
  const Results latencies = attempted_results(report, MetricKind::peer_latency, {{"method", method}});
  add_matrix(title + ", one way, GB/s", copies("write"), value_cell, document);
  add_matrix(title + ", both ways, GB/s", copies("both"), value_cell, document);
  add_matrix(title + ", latency, us", latencies, value_cell, document);
}

void add_peer_copies(const Report& report, Document& document) {
  const Results copies = attempted_results(report, MetricKind::peer_copy);
  if (copies.empty()) return;
  document.add(Heading{"Between the cards"});
  add_matrix("Path", copies, path_cell, document);
  add_peer_method(report, "direct", "Direct", document);
  add_peer_method(report, "staged", "Through the host", document);
}

std::string format_or_unknown(const std::optional<double>& value, const char* unit) {
  if (!value) return "unknown";
  return format_quantity(*value, unit);
}

/// "8 cards in 2 nodes, NCCL".
std::string describe_participants(const SweepFit& fit) {
  const char* participant = fit.on_gpus ? "card" : "rank";
  std::string text = counted(fit.ranks, participant);
  if (fit.nodes > 1) text += " in " + counted(fit.nodes, "node");
  return text + ", " + upper(fit.backend);
}

void add_collectives(const Report& report, Document& document) {
  Table table{{{"Collective"}, {"On"}, {"Latency", true}, {"Bus bandwidth", true}}};
  for (const SweepFit& fit : fit_sweeps(report)) {
    table.rows.push_back({fit.collective, describe_participants(fit), format_or_unknown(fit.latency_s, "s"),
                          format_or_unknown(fit.bus_rate, "B/s")});
  }
  if (table.rows.empty()) return;
  for (const Result* barrier : attempted_results(report, MetricKind::barrier)) {
    if (barrier->value) table.rows.push_back({"barrier", "MPI", format_quantity(*barrier->value, "s"), ""});
  }
  document.add(Heading{"Collectives, fitted over their sizes"});
  document.add(std::move(table));
}

std::string describe_transport(const Cluster& cluster) {
  if (cluster.transport == "nccl") return "GPU buffers through NCCL " + cluster.nccl.value_or("");
  if (cluster.transport == "cuda-mpi") return "GPU buffers through CUDA-aware MPI";
  if (cluster.transport == "staged") return "GPU buffers, staged through pinned memory";
  if (cluster.transport == "host") return "host buffers through MPI";
  return cluster.transport;
}

void add_cluster(const Report& report, const Cluster& cluster, Document& document) {
  document.add(Heading{"Cluster"});
  Facts facts{{{"Ranks", fmt::format("{} on {}", cluster.ranks.size(), counted(cluster.nodes, "node"))},
               {"MPI", cluster.mpi_library},
               {"Transport", describe_transport(cluster)}}};
  if (!cluster.mpi_components.empty()) facts.rows.emplace_back("Components", cluster.mpi_components);
  document.add(std::move(facts));
  add_matrix("Bandwidth, GB/s", attempted_results(report, MetricKind::network_bandwidth), value_cell, document);
  add_matrix("Latency, us", attempted_results(report, MetricKind::network_latency), value_cell, document);
}

std::vector<std::string> step_row(const std::string& method, const Result& result) {
  std::string gain;
  if (const auto share = number_of(result.details, "gain")) gain = format_percent(*share);
  std::string note;
  if (const auto bucket = number_of(result.params, "bucket_bytes")) {
    note = "the best bucket is " + format_size(*bucket);
  } else if (method == "none") {
    note = "compute only";
  }
  return {method, format_quantity(result.value.value_or(0), "s"), gain, note};
}

void add_parallel_step(const Report& report, Document& document) {
  Table table{{{"All-reduce"}, {"Step", true}, {"Gain", true}, {""}}};
  std::map<std::string, const Result*> fastest_by_method;
  for (const Result* result : usable_results(report, MetricKind::parallel_step)) {
    const Result*& fastest = fastest_by_method[text_of(result->params, "method")];
    if (fastest == nullptr || result->value < fastest->value) fastest = result;
  }
  for (const std::string method : {"blocking", "overlapped", "bucketed", "pipelined", "none"}) {
    if (fastest_by_method.contains(method)) table.rows.push_back(step_row(method, *fastest_by_method.at(method)));
  }
  if (table.rows.empty()) return;
  document.add(Heading{"A data-parallel step"});
  document.add(std::move(table));
}

/// `ranks` must not be empty.
Bars rank_speed_bars(Results ranks) {
  std::ranges::stable_sort(ranks, {}, &Result::value);
  const double fastest = ranks.back()->value.value_or(1);
  Bars bars{"Each rank's speed, the slowest first"};
  if (ranks.size() > kMaxMatrixDevices) {
    bars.caption = "The slowest ranks";
    ranks.resize(kMaxMatrixDevices);
  }
  for (const Result* rank : ranks) {
    const double speed = speed_of(*rank);
    bars.bars.push_back(
        {.label = rank->device, .value = speed, .full = fastest, .text = format_quantity(speed, rank->unit)});
  }
  return bars;
}

void add_load_balance(const Report& report, Document& document) {
  const Results ranks = usable_results(report, MetricKind::rank_speed);
  if (ranks.empty()) return;
  document.add(Heading{"Load balance"});
  document.add(rank_speed_bars(ranks));
  Table table{{{"Split"}, {"All ranks", true}, {"Time past the ideal", true}}};
  for (const Result* result : usable_results(report, MetricKind::balance)) {
    table.rows.push_back({text_of(result->params, "method"), format_quantity(speed_of(*result), result->unit),
                          format_percent(number_of(result->details, "over_ideal").value_or(0))});
  }
  if (!table.rows.empty()) document.add(std::move(table));
}

}  // namespace

void add_communication(const Report& report, Document& document) {
  if (report.cluster) add_cluster(report, *report.cluster, document);
  add_peer_copies(report, document);
  add_collectives(report, document);
  add_parallel_step(report, document);
  add_load_balance(report, document);
}

}  // namespace reports
