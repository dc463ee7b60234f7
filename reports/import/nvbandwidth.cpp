#include <set>

#include "reports/import/scan.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr const char* kTool = "nvbandwidth";
// Its output does not give the size. This is its first default; later ones are larger.
constexpr int64_t kUsualBytes = 64 * kMiB;

struct Matrix {
  std::string title;
  std::vector<Cell> cells;
};

/// Of a test between the host and the cards.
Result host_case(const std::string& test, const Cell& cell, size_t cards, Collector& collector) {
  Result result{"pcie",
                collector.gpu(cell.column),
                {{"direction", test.starts_with("host_to_") ? "h2d" : "d2h"}, {"host_memory", "pinned"}}};
  if (holds(test, "all")) result.params["cards"] = static_cast<int64_t>(cards);
  if (cell.row > 0) result.params["cpu_node"] = whole(cell.row);
  return result;
}

void add_matrix(const std::string& test, const Matrix& matrix, Collector& collector) {
  const bool host = holds(matrix.title, "CPU(row)");
  const bool latency = holds(matrix.title, "(ns)");
  const bool between_cards = holds(matrix.title, "GPU(row)") && (test.empty() || test.starts_with("device_to_device"));
  if (test == "device_local_copy" || (host ? test.empty() : !between_cards))
    return collector.leave_out("nvbandwidth's " + (test.empty() ? "unnamed tests" : test));
  // Later releases print each direction of a two-way test, and then their total.
  if (holds(matrix.title, "Read1") || holds(matrix.title, "Read2") || holds(matrix.title, "Write1") ||
      holds(matrix.title, "Write2"))
    return;
  std::set<double> columns;
  for (const Cell& cell : matrix.cells) columns.insert(cell.column);
  for (const Cell& cell : matrix.cells) {
    Result result =
        host ? host_case(test, cell, columns.size(), collector)
             : Result{"p2p",
                      collector.gpu(cell.row),
                      {{"peer", collector.gpu(cell.column)}, {"direction", holds(test, "write") ? "write" : "read"}}};
    if (latency) {
      result.benchmark += "_latency";
      result.params.erase("direction");
      result.unit = "s";
      collector.add(kTool, result, cell.value / 1e9);
      continue;
    }
    // A two-way test gives one direction's rate while the other is busy.
    if (holds(test, "bidirectional"))
      holds(matrix.title, "Total") ? result.params["direction"] = "both" : result.params["opposed"] = true;
    if (holds(matrix.title, " SM ")) result.params["engine"] = "sm";
    result.params["bytes"] = kUsualBytes;
    result.details["bytes_assumed"] = true;
    result.unit = "B/s";
    collector.add(kTool, result, cell.value * 1e9);
  }
}

void add_error(const std::string& test, Collector& collector) {
  collector.add_failure(kTool, {holds(test, "host") ? "pcie" : "p2p", "gpu", {{"test", test}}}, Status::failed,
                        "nvbandwidth reports an error in " + test);
}

struct Testcase {
  std::string name;
  std::string status;
  std::string title;
  std::vector<std::vector<Scalar>> rows;
};

void fields(auto& field, Testcase& test) {
  field.required("name", test.name);
  field("status", test.status);
  field("bandwidth_description", test.title);
  field("bandwidth_matrix", test.rows);
}

struct Output {
  std::vector<Testcase> tests;
  std::vector<std::string> devices;
  std::optional<std::string> driver;
};

void fields(auto& field, Output& output) {
  field.required("testcases", output.tests);
  field("GPU Device list", output.devices);
  field("Driver Version", output.driver);
}

void read_as_json(const Output& output, Collector& collector) {
  for (const std::string& device : output.devices) read_device_line("Device " + device, collector);
  for (const Testcase& test : output.tests) {
    if (lower(test.status) == "error") add_error(test.name, collector);
    Matrix matrix{test.title};
    for (size_t row = 0; row < test.rows.size(); ++row) {
      for (size_t column = 0; column < test.rows[row].size(); ++column) {
        if (const auto value = number_in(to_text(test.rows[row][column])))
          matrix.cells.push_back({static_cast<double>(row), static_cast<double>(column), *value});
      }
    }
    if (!matrix.cells.empty()) add_matrix(test.name, matrix, collector);
  }
}

/// Returns the driver's version.
std::optional<std::string> read_as_text(const Lines& lines, Collector& collector) {
  std::optional<std::string> driver;
  std::string test;
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string& line = lines[at];
    read_device_line(line, collector);
    if (line.starts_with("Driver Version:")) driver = trim(text_after(line, ":"));
    if (line.starts_with("Running ") && line.ends_with('.') && holds(line, "_")) test = line.substr(8, line.size() - 9);
    if (line.starts_with("SUM ")) test.clear();
    if (!test.empty() && (line.starts_with("ERROR") || holds(line, "CUDA_ERROR_"))) add_error(test, collector);
    if (!line.starts_with("memcpy ") && !line.starts_with("memory latency ") &&
        !line.starts_with("Device to Device Latency"))
      continue;
    const Matrix matrix{line, read_matrix(lines, ++at, collector)};
    // An excerpt may lack the line that starts a test, and have the sum that ends it.
    const std::vector<std::string> next = words_in(at + 1 < lines.size() ? lines[at + 1] : "");
    add_matrix(test.empty() && next.size() > 1 && next[0] == "SUM" ? next[1] : test, matrix, collector);
  }
  return driver;
}

}  // namespace

void read_nvbandwidth(const Lines& lines, Collector& collector) {
  std::optional<std::string> driver;
  const size_t before = collector.found();
  if (const auto json = json_among(lines, "\"nvbandwidth\"", collector)) {
    const auto output = read_key<Output>(*json, collector.path(), "nvbandwidth");
    read_as_json(output, collector);
    driver = output.driver;
  } else {
    driver = read_as_text(lines, collector);
  }
  if (driver && collector.found() > before) collector.card(0).driver = driver;
}

}  // namespace reports
