#include <algorithm>
#include <array>
#include <set>

#include "reports/import/scan.h"
#include "reports/support/decimal.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr const char* kNvbandwidth = "nvbandwidth";
// The output does not give the size, so assume the first release's default. Later defaults are larger.
constexpr int64_t kDefaultBytes = 64 * kMiB;

struct Matrix {
  std::string title;
  std::vector<Cell> cells;
};

bool is_host_matrix(const Matrix& matrix) { return contains(matrix.title, "CPU(row)"); }

/// Whether a report can represent the matrix. `test` is empty if the log does not name it.
bool is_supported(const std::string& test, const Matrix& matrix) {
  if (test == "device_local_copy") return false;
  // Only the name of the test gives the direction of a host copy.
  if (is_host_matrix(matrix)) return !test.empty();
  return contains(matrix.title, "GPU(row)") && (test.empty() || test.starts_with("device_to_device"));
}

/// Later releases print each direction of a bidirectional test, and then the total.
bool is_half_of_total(const Matrix& matrix) {
  constexpr std::array kMarks{"Read1", "Read2", "Write1", "Write2"};
  return std::ranges::any_of(kMarks, [&matrix](const char* mark) { return contains(matrix.title, mark); });
}

Result host_case(const std::string& test, const Cell& cell, size_t cards, Collector& collector) {
  Result result{.benchmark = "pcie", .device = collector.gpu(cell.column)};
  result.params["direction"] = test.starts_with("host_to_") ? "h2d" : "d2h";
  result.params["host_memory"] = "pinned";
  if (contains(test, "all")) result.params["cards"] = static_cast<int64_t>(cards);
  if (cell.row > 0) result.params["cpu_node"] = to_integer(cell.row);
  return result;
}

Result peer_case(const std::string& test, const Cell& cell, Collector& collector) {
  Result result{.benchmark = "p2p", .device = collector.gpu(cell.row)};
  result.params["peer"] = collector.gpu(cell.column);
  result.params["direction"] = contains(test, "write") ? "write" : "read";
  return result;
}

void add_latency(Result result, double nanoseconds, Collector& collector) {
  result.benchmark += "_latency";
  result.params.erase("direction");
  result.unit = "s";
  collector.add(kNvbandwidth, result, nanoseconds / 1e9);
}

void add_bandwidth(Result result, const std::string& test, const std::string& title, double gb_s,
                   Collector& collector) {
  if (contains(test, "bidirectional")) {
    if (contains(title, "Total")) {
      result.params["direction"] = "both";
    } else {
      // This is the rate of one direction while the other is busy.
      result.params["opposed"] = true;
    }
  }
  if (contains(title, " SM ")) result.params["engine"] = "sm";
  result.params["bytes"] = kDefaultBytes;
  result.details["bytes_assumed"] = true;
  result.unit = "B/s";
  collector.add(kNvbandwidth, result, gb_s * 1e9);
}

void add_matrix(const std::string& test, const Matrix& matrix, Collector& collector) {
  if (!is_supported(test, matrix)) {
    const std::string name = test.empty() ? "unnamed tests" : test;
    collector.note_skipped("nvbandwidth's " + name);
    return;
  }
  if (is_half_of_total(matrix)) return;
  std::set<double> columns;
  for (const Cell& cell : matrix.cells) columns.insert(cell.column);
  const bool is_host = is_host_matrix(matrix);
  for (const Cell& cell : matrix.cells) {
    const Result result = is_host ? host_case(test, cell, columns.size(), collector) : peer_case(test, cell, collector);
    if (contains(matrix.title, "(ns)")) {
      add_latency(result, cell.value, collector);
    } else {
      add_bandwidth(result, test, matrix.title, cell.value, collector);
    }
  }
}

/// `test` is empty for an error before the first test, or in an excerpt.
Result failed_case(const std::string& test) {
  if (test.empty()) return {.benchmark = kNvbandwidth, .device = "gpu"};
  const char* benchmark = contains(test, "host") ? "pcie" : "p2p";
  return {.benchmark = benchmark, .device = "gpu", .params = {{"test", test}}};
}

bool reports_wrong_data(std::string_view text) {
  return contains(text, "Invalid value when checking the pattern") || contains(text, "h_errorFlag == 0");
}

void add_error(const std::string& test, const std::string& text, Collector& collector) {
  if (reports_wrong_data(text)) {
    collector.add_wrong_data(kNvbandwidth, failed_case(test),
                             "nvbandwidth found an invalid value when it checked a copy");
    return;
  }
  std::string message = message_from(text, {"[CUDA_ERROR_", "[cudaError", "NVML_ERROR", "ASSERT in expression"});
  if (message.empty()) message = message_from(text, {""});
  collector.add_error(kNvbandwidth, failed_case(test), message);
}

struct Testcase {
  std::string name;
  std::string status;
  std::string error;
  std::string title;
  std::vector<std::vector<Scalar>> rows;
};

void fields(auto& field, Testcase& test) {
  field.required("name", test.name);
  field("status", test.status);
  field("error", test.error);
  field("bandwidth_description", test.title);
  field("bandwidth_matrix", test.rows);
}

struct Output {
  std::vector<Testcase> tests;
  std::vector<std::string> devices;
  std::optional<std::string> driver;
  std::string error;
};

void fields(auto& field, Output& output) {
  field("testcases", output.tests);
  field("error", output.error);
  field("GPU Device list", output.devices);
  field("Driver Version", output.driver);
}

Matrix matrix_of(const Testcase& test) {
  Matrix matrix{test.title};
  for (size_t row = 0; row < test.rows.size(); ++row) {
    for (size_t column = 0; column < test.rows[row].size(); ++column) {
      if (const auto value = read_decimal(to_text(test.rows[row][column])))
        matrix.cells.push_back({static_cast<double>(row), static_cast<double>(column), *value});
    }
  }
  return matrix;
}

void read_as_json(const Output& output, Collector& collector) {
  for (const std::string& device : output.devices) read_device_line("Device " + device, collector);
  std::string running;
  for (const Testcase& test : output.tests) {
    if (lower(test.status) == "running") running = test.name;
    if (!test.error.empty()) {
      add_error(test.name, test.error, collector);
    } else if (lower(test.status) == "error") {
      collector.add_failure(kNvbandwidth, failed_case(test.name), Status::failed,
                            "nvbandwidth reports an error in " + test.name);
    }
    const Matrix matrix = matrix_of(test);
    if (!matrix.cells.empty()) add_matrix(test.name, matrix, collector);
  }
  if (!output.error.empty()) add_error(running, output.error, collector);
}

/// The NAME of "Running NAME.".
std::optional<std::string> test_started_by(const std::string& line) {
  constexpr std::string_view kPrefix = "Running ";
  if (!line.starts_with(kPrefix) || !line.ends_with('.') || !contains(line, "_")) return std::nullopt;
  return line.substr(kPrefix.size(), line.size() - kPrefix.size() - 1);
}

/// Other tools print ERROR too, so that word counts only during a test.
bool is_error(const std::string& line, bool in_test) {
  const bool is_assertion = contains(line, " in expression ") && (contains(line, "] ") || contains(line, "ASSERT in "));
  if (is_assertion || reports_wrong_data(line)) return true;
  return in_test && (line.starts_with("ERROR") || contains(line, "CUDA_ERROR_"));
}

bool is_matrix_title(const std::string& line) {
  return line.starts_with("memcpy ") || line.starts_with("memory latency ") ||
         line.starts_with("Device to Device Latency");
}

/// The NAME of the first "SUM NAME 12.3" from line `at` on, or "" if another matrix comes first.
std::string test_summed_at(const Lines& lines, size_t at) {
  for (; at < lines.size() && !is_matrix_title(lines[at]); ++at) {
    const std::vector<std::string> words = words_in(lines[at]);
    if (words.size() > 1 && words[0] == "SUM") return words[1];
  }
  return "";
}

/// Returns the driver's version.
std::optional<std::string> read_as_text(const Lines& lines, Collector& collector) {
  std::optional<std::string> driver;
  std::string test;
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string& line = lines[at];
    read_device_line(line, collector);
    if (line.starts_with("Driver Version:")) driver = trim(text_after(line, ":"));
    if (const auto started = test_started_by(line)) test = *started;
    if (line.starts_with("SUM ")) test.clear();
    if (is_error(line, !test.empty())) add_error(test, line, collector);
    if (!is_matrix_title(line)) continue;
    ++at;
    const Matrix matrix{line, read_matrix(lines, at, collector)};
    // An excerpt may lack the line that starts a test, but still have the sum that ends it.
    const std::string name = test.empty() ? test_summed_at(lines, at + 1) : test;
    add_matrix(name, matrix, collector);
  }
  return driver;
}

}  // namespace

void read_nvbandwidth(const Lines& lines, Collector& collector) {
  std::optional<std::string> driver;
  const size_t before = collector.found();
  const Lines text = read_json_objects(lines, "\"nvbandwidth\"", collector, [&](const Json& json) {
    if (!json.contains("nvbandwidth")) return;
    const auto output = read_key<Output>(json, collector.path(), "nvbandwidth");
    read_as_json(output, collector);
    driver = output.driver;
  });
  if (const auto printed = read_as_text(text, collector)) driver = printed;
  if (driver && collector.found() > before) collector.card(0).driver = driver;
}

}  // namespace reports
