#include "reports/import/scan.h"
#include "reports/support/decimal.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr const char* kBandwidthTest = "bandwidthTest";

struct Test {
  /// "h2d", "d2h" or "d2d".
  std::string direction;
  bool pinned = true;
  double cards = 1;
  /// The unit of its rates in B/s. Zero outside a table of results.
  double unit = 0;
};

/// Newer releases print decimal GB/s, and older ones binary MB/s.
double unit_of(std::string_view line) {
  if (contains(line, "GB/s")) return 1e9;
  if (contains(line, "MB/s")) return kMiB;
  return 0;
}

std::optional<std::string> direction_in_title(std::string_view line) {
  if (line.starts_with("Host to Device Bandwidth")) return "h2d";
  if (line.starts_with("Device to Host Bandwidth")) return "d2h";
  if (line.starts_with("Device to Device Bandwidth")) return "d2d";
  return std::nullopt;
}

void add_rate(const Test& test, double device, double bytes, double rate, Collector& collector) {
  Result result{.benchmark = "pcie", .device = "gpu", .params = {{"bytes", to_integer(bytes)}}, .unit = "B/s"};
  if (test.direction == "d2d") {
    result.benchmark = "memory";
    result.params["kernel"] = "copy";
  } else {
    result.params["direction"] = test.direction;
    result.params["host_memory"] = test.pinned ? "pinned" : "pageable";
  }
  if (test.cards > 1) {
    result.params["sum_of_cards"] = to_integer(test.cards);
    result.details["remark"] = "the sum over cards that took turns";
  } else {
    result.device = collector.gpu(device);
  }
  if (bytes >= 1) collector.add(kBandwidthTest, result, rate * test.unit);
}

/// With --csv, each result is one line: "bandwidthTest-H2D-Pinned, Bandwidth = 12.3 GB/s, ..., Size = 1024 bytes".
void read_csv_line(std::string_view line, double device, Collector& collector) {
  const std::string_view text = text_after(line, "bandwidthTest-");
  if (!contains(text, "Bandwidth =") || !contains(text, " bytes")) return;
  const Test test{.direction = lower(text.substr(0, 3)),
                  .pinned = !contains(text, "-Paged"),
                  .cards = number_after(text, "NumDevsUsed =").value_or(1),
                  .unit = unit_of(text)};
  const double bytes = number_after(text, "Size =").value_or(0);
  const double rate = number_after(text, "Bandwidth =").value_or(0);
  add_rate(test, device, bytes, rate, collector);
}

/// A row of the table is a size and a rate. Returns false for any other line.
bool read_table_row(std::string_view line, const Test& test, double device, Collector& collector) {
  const std::vector<std::string> words = words_in(line);
  if (words.size() != 2) return false;
  const auto bytes = read_decimal(words[0]);
  const auto rate = read_decimal(words[1]);
  if (!bytes || !rate) return false;
  add_rate(test, device, *bytes, *rate, collector);
  return true;
}

/// A table is a title, the kind of host memory, a header with the unit, and then rows.
void read_table_line(std::string_view line, Test& test, double device, Collector& collector) {
  if (const auto direction = direction_in_title(line))
    test = {.direction = *direction, .cards = number_after(line, ",").value_or(1)};
  if (line.starts_with("PAGEABLE Memory")) test.pinned = false;
  if (test.unit > 0 && read_table_row(line, test, device, collector)) return;
  const bool is_header = line.starts_with("Transfer Size") && !test.direction.empty();
  test.unit = is_header ? unit_of(line) : 0;
}

/// A call that fails at the start prints "cudaGetDeviceCount returned 35", and then its text after "-> ".
void read_error(const std::string& line, bool running, const std::string& device, Collector& collector) {
  const Result result{.benchmark = "pcie", .device = device};
  if (line == "Result = FAIL") collector.add_failure(kBandwidthTest, result, Status::failed, "bandwidthTest says FAIL");
  if (!running && !contains(line, "bandwidthTest.cu")) return;
  std::string error = message_from(line, {"CUDA error at ", "cudaGetDevice", "No devices found", "Error: device is"});
  if (line.starts_with("-> ")) error = message_from(text_after(line, "-> "), {""});
  if (!error.empty()) collector.add_error(kBandwidthTest, result, error);
}

}  // namespace

void read_bandwidth_test(const Lines& lines, Collector& collector) {
  std::optional<double> device;
  Test test;
  bool running = false;
  for (const std::string& line : lines) {
    if (contains(line, "[CUDA Bandwidth Test]")) running = true;
    if (line.starts_with("Result =")) running = false;
    if (const auto index = read_device_line(line, collector)) device = index;
    read_csv_line(line, device.value_or(0), collector);
    read_table_line(line, test, device.value_or(0), collector);
    read_error(line, running, device ? collector.gpu(*device) : "gpu", collector);
  }
  if (running) collector.mark_incomplete();
}

}  // namespace reports
