#include <set>

#include "reports/import/scan.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr const char* kTool = "p2pBandwidthLatencyTest";
// Its output does not give the size. This is its default, 40 million ints.
constexpr int64_t kUsualBytes = 160'000'000;

using Pairs = std::set<std::pair<double, double>>;

void add_cell(const std::string& title, const Cell& cell, const Pairs& without_access, Collector& collector) {
  const bool latency = holds(title, "Latency");
  Result result{latency ? "p2p_latency" : "p2p", collector.gpu(cell.row)};
  result.unit = latency ? "s" : "B/s";
  if (!latency) {
    result.params["bytes"] = kUsualBytes;
    result.details["bytes_assumed"] = true;
  }
  if (cell.row == cell.column) {
    if (latency) return;
    // The diagonal is a copy within the card, counted as read plus written.
    result.benchmark = "memory";
    result.params["kernel"] = "copy";
    return collector.add(kTool, result, cell.value * 1e9);
  }
  // Without peer access it prints "Enabled" all the same, and copies through the host.
  const bool lacks_access = without_access.contains({cell.row, cell.column});
  if (lacks_access) result.details["peer_access"] = false;
  result.params.insert({{"peer", collector.gpu(cell.column)},
                        {"direction", title.starts_with("Bidirectional") ? "both"
                                      : holds(title, "Reads")            ? "read"
                                                                         : "write"},
                        {"method", holds(title, "P2P=Enabled") && !lacks_access ? "direct" : "staged"}});
  collector.add(kTool, result, latency ? cell.value / 1e6 : cell.value * 1e9);
}

}  // namespace

void read_p2p_test(const Lines& lines, Collector& collector) {
  Pairs without_access;
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string& line = lines[at];
    if (const auto index = number_after(line, "Device:"); index && holds(line, "pciBusID"))
      collector.gpu(*index, trim(split(line, ',').size() > 1 ? split(line, ',')[1] : ""));
    if (holds(line, "CANNOT Access Peer"))
      without_access.emplace(number_after(line, "Device=").value_or(-1),
                             number_after(line, "Peer Device=").value_or(-1));
    if (!holds(line, "P2P=") || !holds(line, "Matrix")) continue;
    for (const Cell& cell : read_matrix(lines, ++at, collector)) add_cell(line, cell, without_access, collector);
    if (holds(line, "Latency")) collector.leave_out("p2pBandwidthLatencyTest's times to queue a copy");
  }
}

}  // namespace reports
