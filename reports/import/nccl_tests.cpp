#include <algorithm>
#include <cmath>
#include <set>

#include "reports/import/nccl_runs.h"
#include "reports/import/scan.h"
#include "reports/model/collectives.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr const char* kNcclTests = "nccl-tests";
constexpr const char* kUnknownCollective = "collective";

/// For rates so low that their two decimals only tell the nearer of the two ratios.
std::string infer_slow_collective(const std::vector<NcclRow>& rows, double ranks) {
  double algorithm = 0;
  double bus = 0;
  for (const NcclRow& row : rows) {
    algorithm += row.algorithm_gb_s;
    bus += row.bus_gb_s;
  }
  const double midway = 1.5 * bus_factor("reduce_scatter", ranks).value_or(0);
  return bus >= midway * algorithm ? "allreduce" : "reduce_scatter";
}

/// Older releases do not print the program's name, but each collective has its own ratio of busbw to algbw.
std::string infer_collective(const std::vector<NcclRow>& rows, double printed_factor, double ranks) {
  const NcclRow& row = rows.back();
  if (row.operation.empty() || row.has_root) return kUnknownCollective;
  if (ranks < 2) return "allreduce";
  if (printed_factor == 0) return infer_slow_collective(rows, ranks);
  for (const char* collective : {"allreduce", "reduce_scatter"}) {
    const double expected = bus_factor(collective, ranks).value_or(0);
    if (std::abs(printed_factor - expected) <= 0.05 * expected) return collective;
  }
  return kUnknownCollective;
}

std::string collective_of(const NcclRun& run, double printed_factor, double ranks) {
  if (run.program.empty() && run.table.rows.empty()) return "allreduce";
  if (run.program.empty()) return infer_collective(run.table.rows, printed_factor, ranks);
  std::string name = run.program.substr(0, run.program.rfind("_perf"));
  std::erase(name, '_');
  if (name == "reducescatter") return "reduce_scatter";
  return name;
}

/// busbw / algbw of the fastest row. Zero under 0.2 GB/s, where the two printed decimals are too coarse.
double printed_bus_factor(const std::vector<NcclRow>& rows) {
  if (rows.empty()) return 0;
  const NcclRow& fastest = *std::ranges::max_element(rows, {}, &NcclRow::algorithm_gb_s);
  if (fastest.algorithm_gb_s < 0.2) return 0;
  return fastest.bus_gb_s / fastest.algorithm_gb_s;
}

/// In B/s. Rates are printed with two decimals, so for a low rate the time is more precise.
double bus_bandwidth_of(const NcclRow& row, double factor) {
  if (row.bus_gb_s >= 1) return row.bus_gb_s * 1e9;
  return row.bytes / row.seconds * factor;
}

bool has_p2p_disabled(const NcclRun& run) {
  const auto value_of = [&run](const char* name) -> std::string {
    if (!run.variables.contains(name)) return "";
    return run.variables.at(name);
  };
  const std::string level = value_of("NCCL_P2P_LEVEL");
  return leading_number(value_of("NCCL_P2P_DISABLE")) > 0.0 || level == "LOC" || level == "0";
}

/// An excerpt may lack some or all of the ranks, but an all-reduce has a bus bandwidth of zero on one rank alone.
bool has_one_rank(const NcclRun& run) {
  const auto has_no_bus_rate = [](const NcclRow& row) { return row.algorithm_gb_s >= 1 && row.bus_gb_s == 0; };
  const auto crossed_a_link = [](const NcclRow& row) {
    return !row.operation.empty() && !row.has_root && row.bus_gb_s > 0;
  };
  if (run.hosts.empty()) return std::ranges::any_of(run.table.rows, has_no_bus_rate);
  return run.hosts.size() == 1 && std::ranges::none_of(run.table.rows, crossed_a_link);
}

bool has_wrong_rows(const NcclRun& run) { return std::ranges::any_of(run.table.rows, &NcclRow::wrong); }

bool gave_wrong_data(const NcclRun& run) {
  return run.out_of_bounds || run.table.unread_wrong_rows > 0 || has_wrong_rows(run);
}

/// A run that warned and then printed nothing more was ended by a signal, as a full /dev/shm does.
bool has_error(const NcclRun& run) {
  const bool stopped_at_warning = run.started && !run.ended && run.table.rows.empty() && !run.warnings.empty();
  return !run.errors.empty() || stopped_at_warning;
}

RunSignature signature_of(const NcclRun& run, double factor) {
  // An estimate of the size under which latency makes repeats differ.
  constexpr double kSteadyBytes = 16.0 * kMiB;
  RunSignature signature{.settings = run.places};
  signature.settings.insert(run.options);
  for (const auto& [name, value] : run.variables) signature.settings.insert(join({name, value}, "="));
  double largest = 0;
  for (const NcclRow& row : run.table.rows) largest = std::max(largest, row.bytes);
  for (const NcclRow& row : run.table.rows) {
    signature.settings.insert({row.type, row.operation});
    if (row.bytes >= std::min(largest, kSteadyBytes)) signature.rates[row.bytes] = bus_bandwidth_of(row, factor);
  }
  return signature;
}

/// The fields that all results of the run share.
Result common_result(const NcclRun& run, const std::string& collective, Collector& collector) {
  Result result{.benchmark = collective, .device = "gpu", .params = {{"backend", "nccl"}}, .unit = "B/s"};
  if (!run.hosts.empty()) result.params["ranks"] = std::ssize(run.hosts);
  const std::set<std::string> nodes(run.hosts.begin(), run.hosts.end());
  if (nodes.size() > 1) result.params["nodes"] = std::ssize(nodes);
  if (collective == kUnknownCollective)
    result.details["remark"] = "no all-reduce; the output does not say which collective";
  std::vector<std::string> gpus;
  gpus.reserve(run.cards.size());
  for (const double index : run.cards) gpus.push_back(collector.gpu(index));
  if (!gpus.empty()) result.details["gpus"] = join(gpus, ",");
  if (has_p2p_disabled(run)) result.details["p2p_disabled"] = true;
  return result;
}

void add_rows(const Result& common, const NcclRun& run, double factor, Collector& collector) {
  const bool is_sound = !gave_wrong_data(run);
  const bool crosses_links = !has_one_rank(run);
  for (const NcclRow& row : run.table.rows) {
    Result result = common;
    result.params["bytes"] = to_integer(row.bytes);
    if (row.type != "float") result.params["dtype"] = row.type;
    if (row.checked && is_sound) result.verified = true;
    if (row.wrong) {
      collector.add_wrong_data(kNcclTests, result, "nccl-tests counted wrong values");
    } else if (crosses_links) {
      collector.add_sample(kNcclTests, result, bus_bandwidth_of(row, factor));
    }
  }
}

void add_failures(const Result& common, const NcclRun& run, Collector& collector) {
  if (run.out_of_bounds && !has_wrong_rows(run))
    collector.add_wrong_data(kNcclTests, common, "nccl-tests found values out of bounds");
  if (run.table.unread_wrong_rows > 0) collector.add_wrong_data(kNcclTests, common, "nccl-tests counted wrong values");
  if (!has_error(run)) return;
  for (const std::string& error : run.errors) collector.add_error(kNcclTests, common, error);
  for (const std::string& warning : run.warnings) collector.add_failure(kNcclTests, common, Status::failed, warning);
}

void add_one_rank(const Result& common, Collector& collector) {
  collector.add_failure(kNcclTests, common, Status::skipped, "nccl-tests ran with one rank, so nothing crossed a link");
  collector.note_gap({.code = "import_one_rank",
                      .message = "nccl-tests ran with one rank, so nothing crossed a link between GPUs.",
                      .remedy = "Run it with -g N for N GPUs, or build it with MPI=1 to run it under mpirun or srun."});
}

void add_run(const NcclRun& run, Collector& collector) {
  collector.note_unread_rows(run.table.unread_rows);
  const bool has_failure = gave_wrong_data(run) || has_error(run);
  if (run.table.rows.empty() && !has_failure) {
    // It hung or was stopped before its first row.
    if (!run.hosts.empty() && !run.ended) collector.mark_incomplete();
    return;
  }
  const auto ranks = static_cast<double>(run.hosts.size());
  double factor = printed_bus_factor(run.table.rows);
  const std::string collective = collective_of(run, factor, ranks);
  if (ranks >= 1) factor = bus_factor(collective, ranks).value_or(factor);

  Result common = common_result(run, collective, collector);
  collector.number_run(signature_of(run, factor), common);
  add_rows(common, run, factor, collector);
  add_failures(common, run, collector);
  if (has_one_rank(run) && !has_failure) add_one_rank(common, collector);
  if (!run.ended) collector.mark_incomplete();
}

}  // namespace

void read_nccl_tests(const Lines& lines, Collector& collector) {
  read_nccl_runs(lines, collector, [&collector](const NcclRun& run) { add_run(run, collector); });
}

}  // namespace reports
