#include "reports/import/scan.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

std::string word_after(std::string_view line, std::string_view mark) {
  const std::vector<std::string> words = words_in(text_after(line, mark));
  return words.empty() ? "" : words.front();
}

Result case_of(const std::string& line, double device, Collector& collector) {
  const std::string operation = word_after(line, "IoType:");
  const std::string transfer = word_after(line, "XferType:");
  const bool writes = holds(operation, "WRITE");
  Result result{writes ? "disk_write" : "disk",
                "disk",
                {{"pattern", operation.starts_with("RAND") ? "random" : "sequential"},
                 {"block_bytes", whole(number_after(line, "IOSize:").value_or(0) * kKiB)},
                 {"queue_depth", whole(number_after(line, "Threads:").value_or(1))}}};
  result.unit = "B/s";
  if (transfer == "CPUONLY") return result;
  result.benchmark = writes ? "store" : "load";
  result.device = collector.gpu(device);
  result.params["method"] = transfer == "GPUD" ? "cufile" : lower(transfer);
  return result;
}

}  // namespace

void read_gdsio(const Lines& lines, Collector& collector) {
  // Only the command, where the log has it, tells the card and the file.
  double device = 0;
  std::map<std::string, int64_t> files;
  int64_t file = 1;
  for (const std::string& line : lines) {
    if (holds(line, "gdsio -")) {
      device = number_after(line, " -d ").value_or(0);
      file =
          files.try_emplace(word_after(line, " -f ") + word_after(line, " -D "), std::ssize(files) + 1).first->second;
    }
    if (!holds(line, "IoType:") || !holds(line, "GiB/sec")) continue;
    Result result = case_of(line, device, collector);
    // Files may lie on different drives, so their rates stay apart.
    if (file > 1) result.params["file"] = file;
    collector.add("gdsio", result, number_after(line, "Throughput:").value_or(0) * kGiB);
  }
}

}  // namespace reports
