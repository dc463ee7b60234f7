#include "reports/import/import.h"

#include <algorithm>
#include <filesystem>

#include "reports/diagnosis/diagnosis.h"
#include "reports/gpu/gpu_specs.h"
#include "reports/import/scan.h"
#include "reports/support/encoding.h"
#include "reports/support/files.h"
#include "reports/support/text.h"

namespace reports {
namespace {

void read_file(const std::string& path, Collector& collector) {
  collector.begin_file(path);
  const std::string text = read_text_file(path);
  const Lines lines = lines_of(text);
  if (lines.empty()) collector.fail("is past the limit of a million lines. Check that it is the right file.");
  const size_t before = collector.found();
  for (const auto read :
       {read_nvbandwidth, read_nccl_tests, read_bandwidth_test, read_p2p_test, read_gpu_burn, read_gdsio, read_fio})
    read(lines, collector);
  if (collector.found() > before) return;
  if (contains(text, "\"gpubench/")) collector.fail("is already a gpubench report. Give it to show, check or compare.");
  collector.fail(
      "contains no results from nvbandwidth, nccl-tests, bandwidthTest, p2pBandwidthLatencyTest, gpu-burn, gdsio or "
      "fio. Give the unedited output of one of these tools.");
}

void name_cards(const GpuSpec& spec, Machine& machine) {
  for (Gpu& gpu : machine.gpus) {
    const GpuSpec* stated = identify_gpu(gpu.name.value_or(""));
    if (stated != nullptr && stated != &spec)
      throw InputError("--gpu: the output says that " + gpu.id + " is " + in_quotes(gpu.name.value_or("")) +
                       ". Leave the flag out.");
    if (stated == nullptr) gpu.name = spec.name;
  }
}

std::string label_for(const std::string& path) {
  if (path == "-") return "imported";
  return printable(decode_text(std::filesystem::path(path).stem().string()));
}

}  // namespace

Report import_files(const std::vector<std::string>& paths, const std::optional<std::string>& gpu) {
  const GpuSpec* spec = gpu ? &require_gpu(*gpu, "--gpu") : nullptr;
  Collector collector;
  for (const std::string& path : paths) read_file(path, collector);
  Report report = collector.finish();
  report.version = GPUBENCH_VERSION;
  report.mode = "import";
  if (spec != nullptr) name_cards(*spec, report.machine);
  report.machine.label = label_for(paths.front());
  if (std::ranges::any_of(report.machine.gpus, [](const Gpu& card) { return !card.name; })) {
    report.findings.push_back({.code = "gpu_unnamed",
                               .severity = Severity::note,
                               .message = "The output does not name the cards, so their expected rates are unknown.",
                               .remedy = "Import it with --gpu NAME."});
  }
  embed_judgement(report);
  return report;
}

}  // namespace reports
