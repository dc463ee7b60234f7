#include "reports/import/scan.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr const char* kTool = "bandwidthTest";

struct Test {
  /// "h2d", "d2h" or "d2d".
  std::string direction;
  bool pinned = true;
  double cards = 1;
  /// Its older MB are binary, and its GB decimal.
  double unit = 0;
};

double unit_of(std::string_view line) { return holds(line, "GB/s") ? 1e9 : holds(line, "MB/s") ? kMiB : 0; }

void add(const Test& test, double device, double bytes, double rate, Collector& collector) {
  Result result{"pcie", test.cards > 1 ? "gpu" : collector.gpu(device), {{"bytes", whole(bytes)}}};
  result.unit = "B/s";
  if (test.direction == "d2d") {
    result.benchmark = "memory";
    result.params["kernel"] = "copy";
  } else {
    result.params.insert({{"direction", test.direction}, {"host_memory", test.pinned ? "pinned" : "pageable"}});
  }
  if (test.cards > 1) {
    result.params["sum_of_cards"] = whole(test.cards);
    result.details["remark"] = "the sum over cards that took turns";
  }
  if (bytes >= 1) collector.add(kTool, result, rate * test.unit);
}

}  // namespace

void read_bandwidth_test(const Lines& lines, Collector& collector) {
  double device = 0;
  Test test;
  bool open = false;
  for (const std::string& line : lines) {
    if (holds(line, "[CUDA Bandwidth Test]")) open = true;
    if (line.starts_with("Result =")) open = false;
    device = read_device_line(line, collector).value_or(device);
    for (const auto& [title, direction] :
         {std::pair("Host to Device Bandwidth", "h2d"), std::pair("Device to Host Bandwidth", "d2h"),
          std::pair("Device to Device Bandwidth", "d2d")}) {
      if (line.starts_with(title)) test = {direction, true, number_after(line, ",").value_or(1)};
    }
    if (line.starts_with("PAGEABLE Memory")) test.pinned = false;
    if (const std::string_view name = text_after(line, "bandwidthTest-");
        holds(name, "Bandwidth =") && holds(name, " bytes")) {
      add({lower(name.substr(0, 3)), !holds(name, "-Paged"), number_after(name, "NumDevsUsed =").value_or(1),
           unit_of(name)},
          device, number_after(name, "Size =").value_or(0), number_after(name, "Bandwidth =").value_or(0), collector);
    }
    const std::vector<std::string> words = test.unit > 0 ? words_in(line) : std::vector<std::string>();
    if (words.size() == 2 && number_in(words[0]) && number_in(words[1])) {
      add(test, device, number_in(words[0]).value_or(0), number_in(words[1]).value_or(0), collector);
    } else {
      test.unit = line.starts_with("Transfer Size") && !test.direction.empty() ? unit_of(line) : 0;
    }
    if (line == "Result = FAIL")
      collector.add_failure(kTool, {"pcie", collector.gpu(device)}, Status::failed, "bandwidthTest says FAIL");
  }
  if (open) collector.mark_cut_short();
}

}  // namespace reports
