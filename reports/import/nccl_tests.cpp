#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "reports/import/scan.h"
#include "reports/model/collectives.h"
#include "reports/support/decimal.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr const char* kTool = "nccl-tests";
constexpr const char* kUnknownCollective = "collective";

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

/// One run of one program, such as all_reduce_perf.
struct Run {
  std::string program;
  std::vector<std::string> hosts;
  std::vector<std::string> columns;
  std::vector<Row> rows;
  bool ended = false;
  bool failed = false;
};

/// "Rank 0 [Group 0] Pid 1 on HOST device 0 [BUS] NAME". The report lists only the first host's cards.
void read_rank(const std::string& line, Run& run, Collector& collector) {
  const std::vector<std::string> rest = words_in(text_after(line, " on "));
  const auto device = number_after(line, " device ");
  if (rest.empty() || !device) return;
  run.hosts.push_back(rest.front());
  if (rest.front() == run.hosts.front()) collector.gpu(*device, trim(text_after(line, "]")));
}

bool has_column(const std::vector<std::string>& columns, const char* name) {
  return std::ranges::find(columns, name) != columns.end();
}

/// The index of a row's first time. Columns differ between releases and some stay blank, so it counts from the end.
std::optional<size_t> find_time_index(const std::vector<std::string>& columns, size_t word_count) {
  // Time, algbw, busbw and errors, first out of place and then in place.
  constexpr size_t kResultColumns = 8;
  auto from_end = static_cast<size_t>(columns.end() - std::ranges::find(columns, "time"));
  if (from_end < kResultColumns) return std::nullopt;
  // A timestamp is two words.
  if (columns.back() == "timestamp") ++from_end;
  // Size, count and type come first, and then the root in releases that print it.
  const size_t min_leading_words = has_column(columns, "root") ? 4 : 3;
  if (word_count < from_end + min_leading_words) return std::nullopt;
  return word_count - from_end;
}

void read_errors(const std::vector<std::string>& words, size_t time, const std::vector<std::string>& columns,
                 Row& row) {
  const auto out_of_place = read_decimal(words[time + 3]);
  const auto in_place = read_decimal(words[time + 7]);
  row.checked = out_of_place.has_value();
  // A "#wrong" column counts wrong values, while an "error" column only gives the rounding error.
  row.wrong = has_column(columns, "#wrong") && (out_of_place > 0.0 || in_place > 0.0);
}

/// The reduction operator and the root rank come between the type and the time, if the row has them.
void read_operation(const std::vector<std::string>& words, size_t time, Row& row) {
  if (time <= 3) return;
  row.reduces = words[3] != "none" && !read_decimal(words[3]);
  row.has_root = read_decimal(words[time - 1]) >= 0.0;
}

std::optional<Row> read_row(const std::string& line, const std::vector<std::string>& columns) {
  const std::vector<std::string> words = words_in(line);
  const auto time_index = find_time_index(columns, words.size());
  if (!time_index) return std::nullopt;
  const size_t time = *time_index;
  const auto bytes = read_decimal(words[0]);
  const auto microseconds = read_decimal(words[time]);
  const auto algbw = read_decimal(words[time + 1]);
  const auto busbw = read_decimal(words[time + 2]);
  const bool has_numbers = bytes && microseconds && algbw && busbw;
  if (!has_numbers || *microseconds <= 0) return std::nullopt;

  Row row{
      .bytes = *bytes, .seconds = *microseconds / 1e6, .algorithm_gb_s = *algbw, .bus_gb_s = *busbw, .type = words[2]};
  read_errors(words, time, columns, row);
  read_operation(words, time, row);
  return row;
}

/// Older releases do not print the program's name, but each collective has its own ratio of busbw to algbw.
std::string infer_collective(const Row& row, double printed_factor, double ranks) {
  if (!row.reduces || row.has_root) return kUnknownCollective;
  if (ranks < 2) return "allreduce";
  for (const char* collective : {"allreduce", "reduce_scatter"}) {
    const double expected = bus_factor(collective, ranks).value_or(0);
    if (std::abs(printed_factor - expected) <= 0.05 * expected) return collective;
  }
  return kUnknownCollective;
}

std::string collective_of(const Run& run, double printed_factor, double ranks) {
  if (run.program.empty()) return infer_collective(run.rows.back(), printed_factor, ranks);
  std::string name = run.program.substr(0, run.program.rfind("_perf"));
  std::erase(name, '_');
  if (name == "reducescatter") return "reduce_scatter";
  return name;
}

/// busbw / algbw of the fastest row. Zero under 0.2 GB/s, where the two printed decimals are too coarse.
double printed_bus_factor(const Run& run) {
  const Row& fastest = *std::ranges::max_element(run.rows, {}, &Row::algorithm_gb_s);
  if (fastest.algorithm_gb_s < 0.2) return 0;
  return fastest.bus_gb_s / fastest.algorithm_gb_s;
}

/// In B/s. Rates are printed with two decimals, so for a low rate the time is more precise.
double bus_bandwidth_of(const Row& row, double factor) {
  if (row.bus_gb_s >= 1) return row.bus_gb_s * 1e9;
  return row.bytes / row.seconds * factor;
}

/// The fields that all results of the run share.
Result common_result(const Run& run, const std::string& collective) {
  Result result{.benchmark = collective, .device = "gpu", .params = {{"backend", "nccl"}}, .unit = "B/s"};
  if (!run.hosts.empty()) result.params["ranks"] = std::ssize(run.hosts);
  const std::set<std::string> nodes(run.hosts.begin(), run.hosts.end());
  if (nodes.size() > 1) result.params["nodes"] = std::ssize(nodes);
  if (collective == kUnknownCollective)
    result.details["remark"] = "no all-reduce; the output does not say which collective";
  return result;
}

void add_row(Result result, const Row& row, const Run& run, double factor, Collector& collector) {
  result.params["bytes"] = to_integer(row.bytes);
  if (row.type != "float") result.params["dtype"] = row.type;
  if (row.wrong) {
    result.verified = false;
    collector.add_failure(kTool, result, Status::failed, "nccl-tests counted wrong values");
    return;
  }
  if (row.checked && !run.failed) result.verified = true;
  collector.add(kTool, result, bus_bandwidth_of(row, factor));
}

void add_run(const Run& run, Collector& collector) {
  if (run.rows.empty()) return;
  const auto ranks = static_cast<double>(run.hosts.size());
  double factor = printed_bus_factor(run);
  const std::string collective = collective_of(run, factor, ranks);
  if (ranks >= 1) factor = bus_factor(collective, ranks).value_or(factor);

  Result common = common_result(run, collective);
  for (const Row& row : run.rows) add_row(common, row, run, factor, collector);
  if (run.failed && std::ranges::none_of(run.rows, &Row::wrong)) {
    common.verified = false;
    collector.add_failure(kTool, common, Status::failed, "nccl-tests found values out of bounds");
  }
  if (!run.ended) collector.mark_incomplete();
}

void read_header_line(const std::string& line, Run& run, Collector& collector) {
  if (contains(line, "Collective test starting:")) run.program = trim(text_after(line, "starting:"));
  if (contains(line, "Rank ") && contains(line, " Pid ")) read_rank(line, run, collector);
  if (contains(line, " algbw ") && contains(line, " busbw ")) run.columns = words_in(line);
}

void read_status_line(const std::string& line, Run& run, Collector& collector) {
  if (contains(line, "Test NCCL failure") || contains(line, "Test CUDA failure")) {
    collector.add_failure(kTool, {"allreduce", "gpu", {{"backend", "nccl"}}}, Status::failed,
                          "nccl-tests printed " + in_quotes(line.substr(line.find("Test "))));
  }
  if (contains(line, "Out of bounds values")) {
    run.ended = true;
    run.failed = contains(line, "FAILED");
  }
}

}  // namespace

void read_nccl_tests(const Lines& lines, Collector& collector) {
  Run run;
  for (const std::string& line : lines) {
    const bool starts_run = contains(line, "Collective test starting:") || contains(line, "nThread ");
    if (starts_run && !run.rows.empty()) add_run(std::exchange(run, {}), collector);
    read_header_line(line, run, collector);
    read_status_line(line, run, collector);
    if (run.ended || run.columns.empty()) continue;
    if (const auto row = read_row(line, run.columns)) run.rows.push_back(*row);
  }
  add_run(run, collector);
}

}  // namespace reports
