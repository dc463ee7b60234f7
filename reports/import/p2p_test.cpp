#include <set>

#include "reports/import/scan.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr const char* kP2pTest = "p2pBandwidthLatencyTest";
// The output does not give the size, so assume the tool's default of 40 million ints.
constexpr int64_t kP2pTestBytes = 160'000'000;

using Pairs = std::set<std::pair<double, double>>;

const char* direction_in(const std::string& title) {
  if (title.starts_with("Bidirectional")) return "both";
  if (contains(title, "Reads")) return "read";
  return "write";
}

/// For a cell off the diagonal, which is a copy between two cards.
void add_peer_params(const std::string& title, const Cell& cell, const Pairs& without_access, Result& result,
                     Collector& collector) {
  // Without peer access the tool still prints "Enabled", but copies through the host.
  const bool has_access = !without_access.contains({cell.row, cell.column});
  const bool is_direct = has_access && contains(title, "P2P=Enabled");
  if (!has_access) result.details["peer_access"] = false;
  result.params["peer"] = collector.gpu(cell.column);
  result.params["direction"] = direction_in(title);
  result.params["method"] = is_direct ? "direct" : "staged";
}

void add_latency(const std::string& title, const Cell& cell, const Pairs& without_access, Collector& collector) {
  Result result{.benchmark = "p2p_latency", .device = collector.gpu(cell.row), .unit = "s"};
  if (cell.row == cell.column) return;
  add_peer_params(title, cell, without_access, result, collector);
  collector.add(kP2pTest, result, cell.value / 1e6);
}

void add_bandwidth(const std::string& title, const Cell& cell, const Pairs& without_access, Collector& collector) {
  Result result{.benchmark = "p2p", .device = collector.gpu(cell.row), .unit = "B/s"};
  result.params["bytes"] = kP2pTestBytes;
  result.details["bytes_assumed"] = true;
  if (cell.row == cell.column) {
    // The diagonal is a copy within one card, counted as bytes read plus bytes written.
    result.benchmark = "memory";
    result.params["kernel"] = "copy";
    // Each matrix of one run repeats it, and the first may find the card at its idle clock.
    collector.add_sample(kP2pTest, result, cell.value * 1e9);
    return;
  }
  add_peer_params(title, cell, without_access, result, collector);
  collector.add(kP2pTest, result, cell.value * 1e9);
}

void add_matrix(const std::string& title, const std::vector<Cell>& cells, const Pairs& without_access,
                Collector& collector) {
  if (contains(title, "Latency")) {
    for (const Cell& cell : cells) add_latency(title, cell, without_access, collector);
    collector.note_skipped("p2pBandwidthLatencyTest's times to queue a copy");
  } else {
    for (const Cell& cell : cells) add_bandwidth(title, cell, without_access, collector);
  }
}

/// "Device: 0, NAME, pciBusID: 1, ...".
void read_gpu_name(const std::string& line, Collector& collector) {
  const auto index = number_after(line, "Device:");
  if (!index || !contains(line, "pciBusID")) return;
  const std::string_view rest = text_after(line, ",");
  collector.gpu(*index, trim(rest.substr(0, rest.find(','))));
}

void read_failure(const std::string& line, Collector& collector) {
  const Result result{.benchmark = "p2p", .device = "gpu"};
  const std::string error = message_from(line, {"Cuda failure ", "CUDA error at "});
  if (!error.empty() && contains(error, kP2pTest)) collector.add_error(kP2pTest, result, error);
  // This tool checks no data, so people run the sample simpleP2P beside it.
  if (contains(line, "Verification error @ element"))
    collector.add_wrong_data("simpleP2P", result, "simpleP2P found a wrong element in a copy");
}

}  // namespace

void read_p2p_test(const Lines& lines, Collector& collector) {
  Pairs without_access;
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string& line = lines[at];
    read_gpu_name(line, collector);
    read_failure(line, collector);
    if (contains(line, "CANNOT Access Peer")) {
      const double from = number_after(line, "Device=").value_or(-1);
      const double to = number_after(line, "Peer Device=").value_or(-1);
      without_access.emplace(from, to);
    }
    if (contains(line, "P2P=") && contains(line, "Matrix")) {
      ++at;
      add_matrix(line, read_matrix(lines, at, collector), without_access, collector);
    }
  }
}

}  // namespace reports
