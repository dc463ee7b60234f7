#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "reports/import/scan.h"
#include "reports/model/collectives.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr const char* kTool = "nccl-tests";

struct Row {
  double bytes = 0;
  double seconds = 0;
  double algorithm_gb_s = 0;
  double bus_gb_s = 0;
  bool checked = false;
  bool wrong = false;
  std::string type;
  bool reduces = false;
  bool has_root = false;
};

/// One run of one of its programs.
struct Run {
  std::string program;
  std::vector<std::string> hosts;
  std::vector<std::string> columns;
  std::vector<Row> rows;
  bool ended = false;
  bool failed = false;
};

/// "Rank 0 [Group 0] Pid 1 on HOST device 0 [BUS] NAME". Only the first host's cards are the report's.
void read_rank(const std::string& line, Run& run, Collector& collector) {
  const std::vector<std::string> rest = words_in(text_after(line, " on "));
  const auto device = number_after(line, " device ");
  if (rest.empty() || !device) return;
  run.hosts.push_back(rest.front());
  if (rest.front() == run.hosts.front()) collector.gpu(*device, trim(text_after(line, "]")));
}

/// Columns come and go between releases, and some stay blank, so the figures are counted from the end.
std::optional<Row> read_row(const std::string& line, const std::vector<std::string>& columns) {
  const std::vector<std::string> words = words_in(line);
  const auto from_end = static_cast<size_t>(columns.end() - std::ranges::find(columns, "time"));
  const bool stamped = !columns.empty() && columns.back() == "timestamp";
  const size_t figures = from_end + (stamped ? 1 : 0);
  if (from_end < 8 || words.size() < figures + 3) return std::nullopt;
  const size_t time = words.size() - figures;
  const auto bytes = number_in(words[0]);
  const auto microseconds = number_in(words[time]);
  const auto algorithm = number_in(words[time + 1]);
  const auto bus = number_in(words[time + 2]);
  const bool shifted = std::ranges::count(columns, "root") > 0 && time < 4;
  if (!bytes || !microseconds || !algorithm || !bus || shifted || *microseconds <= 0) return std::nullopt;
  // An "error" column holds a rounding error, and "#wrong" a count.
  const bool counts = std::ranges::count(columns, "#wrong") > 0;
  return Row{*bytes,
             *microseconds / 1e6,
             *algorithm,
             *bus,
             number_in(words[time + 3]).has_value(),
             counts && (number_in(words[time + 3]) > 0.0 || number_in(words[time + 7]) > 0.0),
             words[2],
             time > 3 && words[3] != "none" && !number_in(words[3]),
             time > 3 && number_in(words[time - 1]) >= 0.0};
}

/// Older releases do not name the program, but each collective has its own factor from algbw to busbw.
std::string collective_of(const Run& run, double factor, double ranks) {
  if (!run.program.empty()) {
    std::string name = run.program.substr(0, run.program.rfind("_perf"));
    std::erase(name, '_');
    return name == "reducescatter" ? "reduce_scatter" : name;
  }
  const auto is = [factor](double expected) { return std::abs(factor - expected) <= 0.05 * expected; };
  const Row& row = run.rows.back();
  if (!row.reduces || row.has_root) return "collective";
  return ranks < 2 || is(2 * (ranks - 1) / ranks) ? "allreduce"
         : is((ranks - 1) / ranks)                ? "reduce_scatter"
                                                  : "collective";
}

void add_run(const Run& run, Collector& collector) {
  if (run.rows.empty()) return;
  const Row& fastest = *std::ranges::max_element(run.rows, {}, &Row::algorithm_gb_s);
  const auto ranks = static_cast<double>(run.hosts.size());
  // Two decimals of a rate under 0.2 GB/s do not give the factor.
  const double printed = fastest.algorithm_gb_s >= 0.2 ? fastest.bus_gb_s / fastest.algorithm_gb_s : 0;
  const std::string collective = collective_of(run, printed, ranks);
  const double factor = ranks < 1 ? printed : bus_factor(collective, ranks).value_or(printed);
  Result common{collective, "gpu", {{"backend", "nccl"}}};
  common.unit = "B/s";
  if (!run.hosts.empty()) common.params["ranks"] = std::ssize(run.hosts);
  if (const std::set<std::string> nodes(run.hosts.begin(), run.hosts.end()); nodes.size() > 1)
    common.params["nodes"] = std::ssize(nodes);
  if (collective == "collective") common.details["remark"] = "no all-reduce; the output does not say which collective";
  for (const Row& row : run.rows) {
    Result result = common;
    result.params["bytes"] = whole(row.bytes);
    if (row.type != "float") result.params["dtype"] = row.type;
    if (row.checked && !run.failed) result.verified = true;
    if (row.wrong) result.verified = false;
    // Two decimals say little of a small rate, and the time says more.
    row.wrong ? collector.add_failure(kTool, result, Status::failed, "nccl-tests counted wrong values")
              : collector.add(kTool, result, row.bus_gb_s >= 1 ? row.bus_gb_s * 1e9 : row.bytes / row.seconds * factor);
  }
  if (run.failed && std::ranges::none_of(run.rows, &Row::wrong)) {
    common.verified = false;
    collector.add_failure(kTool, common, Status::failed, "nccl-tests found values out of bounds");
  }
  if (!run.ended) collector.mark_cut_short();
}

}  // namespace

void read_nccl_tests(const Lines& lines, Collector& collector) {
  Run run;
  for (const std::string& line : lines) {
    const bool starts = holds(line, "Collective test starting:") || holds(line, "nThread ");
    if (starts && !run.rows.empty()) add_run(std::exchange(run, {}), collector);
    if (holds(line, "Collective test starting:")) run.program = trim(text_after(line, "starting:"));
    if (holds(line, "Rank ") && holds(line, " Pid ")) read_rank(line, run, collector);
    if (holds(line, " algbw ") && holds(line, " busbw ")) run.columns = words_in(line);
    if (holds(line, "Test NCCL failure") || holds(line, "Test CUDA failure")) {
      collector.add_failure(kTool, {"allreduce", "gpu", {{"backend", "nccl"}}}, Status::failed,
                            "nccl-tests printed " + in_quotes(line.substr(line.find("Test "))));
    }
    if (holds(line, "Out of bounds values")) {
      run.ended = true;
      run.failed = holds(line, "FAILED");
    }
    if (const auto row = run.ended || run.columns.empty() ? std::nullopt : read_row(line, run.columns))
      run.rows.push_back(*row);
  }
  add_run(run, collector);
}

}  // namespace reports
