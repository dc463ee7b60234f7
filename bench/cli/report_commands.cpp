#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include "bench/benchmarks/benchmark.h"
#include "bench/cli/commands.h"
#include "bench/system/process.h"
#include "reports/diagnosis/diagnosis.h"
#include "reports/import/import.h"
#include "reports/model/report_json.h"
#include "reports/support/encoding.h"
#include "reports/support/files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"
#include "reports/views/comparison_view.h"
#include "reports/views/google_benchmark.h"
#include "reports/views/report_view.h"

namespace bench {
namespace {

using namespace reports;
namespace fs = std::filesystem;

Exit list(const Arguments& arguments) {
  Document document{"gpubench benchmarks"};
  Table table{{{"Name"}, {"Runs on"}, {"Measures"}}};
  document.records.columns = {"name", "devices", "description"};
  Json listed = Json::array();
  for (const Benchmark& benchmark : benchmarks()) {
    std::vector<std::string> devices;
    if (!benchmark.host_device.empty()) devices.push_back(benchmark.host_device);
    if (benchmark.on_gpu()) devices.emplace_back("gpu");
    table.rows.push_back({benchmark.name, join(devices), benchmark.description});
    document.records.rows.push_back({benchmark.name, join(devices), benchmark.description});
    listed.push_back({{"name", benchmark.name}, {"devices", devices}, {"description", benchmark.description}});
  }
  document.add(table);
  document.json = pretty_json({{"benchmarks", listed}});
  emit(document, arguments.output());
  return Exit::done;
}

constexpr size_t kMaxReports = 100'000;
constexpr const char* kGoogleBenchmark = "google-benchmark";

Exit show(const Arguments& given) {
  Arguments arguments = given;
  const std::string format = lower(given.get("--format").value_or(""));
  const bool for_google = format == kGoogleBenchmark || format == "gbench" || format == "benchmark";
  if (for_google) arguments.flags["--format"] = {"json"};
  const Output output = arguments.output();
  const std::string& path = arguments.operands.front();
  const Json saved = read_json_file(path);
  const Report report = report_from_json(saved, path);
  Document document = report_view(report);
  // As saved, with any keys that this release does not know.
  document.json = for_google ? google_benchmark_json(report) : pretty_json(saved);
  emit(document, output);
  return arguments.has("--strict") ? exit_status(diagnose(report), true) : Exit::done;
}

Exit check(const Arguments& arguments) {
  Arguments inputs = arguments;
  if (const auto plan = arguments.get("--plan")) inputs.operands.push_back(*plan);
  const Output output = inputs.output();
  const Report report = read_report(arguments.operands.front());
  Delivery delivery;
  if (const auto plan = arguments.get("--plan")) check_delivery(read_plan(*plan), report, delivery);
  if (const auto cards = arguments.get("--expect"))
    check_delivery(parse_expectation(*cards, report.machine), report, delivery);
  emit(check_view(report, delivery), output);
  return exit_status(judge(report, delivery.findings).verdict, arguments.has("--strict"));
}

Exit import_logs(const Arguments& arguments) {
  const bool on_terminal = isatty(STDOUT_FILENO) != 0 && !arguments.has("--output");
  const Output output = arguments.output(on_terminal ? Format::text : Format::json);
  Report report = import_files(arguments.operands, arguments.get("--gpu"));
  if (const auto label = arguments.get("--label")) report.machine.label = decode_text(*label);
  emit(report_view(report), output);
  if (!on_terminal) write_all(STDERR_FILENO, render_text(summary_view(report), style_for(STDERR_FILENO)));
  return arguments.has("--strict") ? exit_status(report.findings, true) : Exit::done;
}

Exit cannot_tell(const std::string& why) {
  say("--fail-on-regression could not tell: " + why);
  return Exit::not_tested;
}

/// A gate that had nothing to compare must not pass.
Exit regression_status(const Comparison& comparison, double most_loss) {
  if (comparison.regressions && !comparison.regressions->empty()) return Exit::fault;
  std::set<int> compared{0};
  std::map<std::string, std::set<int>> measured_in;
  for (const ComparisonRow& row : comparison.rows) {
    for (const ComparisonEntry& entry : row.entries) {
      if (entry.apparent_loss > most_loss + 1e-9) {
        return cannot_tell(
            fmt::format("{} on {} is {} slower, which is within that machine's noise. Measure both with --repeat 9.",
                        row.benchmark, entry.device, format_percent(entry.apparent_loss)));
      }
      if (entry.ratio) compared.insert(entry.report);
      measured_in[row.benchmark].insert(entry.report);
    }
  }
  for (const auto& [benchmark, places] : measured_in) {
    if (!places.contains(0) || places.size() == comparison.machines.size()) continue;
    return cannot_tell(in_quotes(benchmark) + " is in the first report and not in a later one.");
  }
  const bool whole =
      std::ranges::all_of(comparison.machines.begin() + 1, comparison.machines.end(), &ComparedMachine::complete);
  if (whole && comparison.unreadable.empty() && compared.size() > 1 && compared.size() == comparison.machines.size())
    return Exit::done;
  return cannot_tell("it needs two or more readable, complete reports with a case in common.");
}

/// A folder stands for the .json files in it.
std::vector<std::string> files_in(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : fs::directory_iterator(path, ignored)) {
    if (lower(entry.path().extension().string()) == ".json" && !entry.is_other(ignored)) files.push_back(entry.path());
    if (files.size() > kMaxReports) break;
  }
  if (files.empty()) throw InputError(path + ": the folder holds no .json file. Give reports, or a folder of them.");
  std::ranges::sort(files);
  return files;
}

Exit compare_reports(const Arguments& arguments) {
  const Output output = arguments.output();
  const auto limit = arguments.get("--fail-on-regression");
  const double most_loss = limit ? parse_share(*limit, "--fail-on-regression") : 0;
  Comparer comparer;
  std::vector<Unreadable> unreadable;
  const auto attempt = [&unreadable](const std::string& path, const std::function<void()>& action) {
    try {
      action();
    } catch (const InputError& error) {
      unreadable.push_back({path, error.what()});
    }
  };
  std::vector<std::string> files;
  for (const std::string& operand : arguments.operands) {
    attempt(operand, [&] { std::ranges::move(files_in(operand), std::back_inserter(files)); });
    if (files.size() > kMaxReports)
      throw InputError(operand + ": past the limit of 100,000 reports. Compare fewer at once.");
  }
  // An earlier comparison in the folder may be replaced, and a report may not.
  bool replaces_report = false;
  for (const std::string& file : files) {
    attempt(file, [&] {
      const Report report = read_report(file);
      if (std::error_code ignored; output.file && fs::equivalent(file, *output.file, ignored)) replaces_report = true;
      comparer.add(file, report);
    });
  }
  if (replaces_report)
    throw InputError("--output: it names one of the reports, which would be lost. Give another name.");
  Comparison comparison = comparer.finish();
  if (comparison.machines.empty()) {
    const size_t others = unreadable.size() - 1;
    throw InputError(unreadable.front().reason +
                     (others == 0 ? ""
                                  : fmt::format(" {} could not be read either.",
                                                counted(static_cast<long long>(others), "other file"))));
  }
  for (const Unreadable& file : unreadable) say("warning: " + file.reason);
  comparison.unreadable = unreadable;
  if (limit) comparison.regressions = regressions_of(comparison, most_loss);
  emit(comparison_view(comparison, output.format), output);
  if (const Exit gate = limit ? regression_status(comparison, most_loss) : Exit::done; gate != Exit::done) return gate;
  return arguments.has("--strict") && !(unreadable.empty() && comparison.outliers.empty()) ? Exit::fault : Exit::done;
}

}  // namespace

std::vector<Command> report_commands() {
  return {{"list", "List the benchmarks", "  gpubench list", {}, "", list},
          {"show",
           "Show a saved report",
           "  gpubench show report.json\n  gpubench show report.json --output report.html\n  gpubench show report.json "
           "--format google-benchmark",
           {},
           "REPORT",
           show},
          {"check",
           "Give a saved report a verdict, and hold it to a plan",
           "  gpubench check report.json\n  gpubench check report.json --expect '4x RTX 4090'\n  gpubench check "
           "report.json --plan plan.json --output verdict.html\n\n"
           "Exit status: 0 pass or warn, 1 fail, 2 bad input, 3 incomplete.",
           {{"--plan", "PLAN", "A plan from gpuplan: cards, links, RAM, power limits and speed"},
            {"--expect", "CARDS", "Such as '4x RTX 4090', or '2x 4090, 1x 3090'"}},
           "REPORT",
           check},
          {"import",
           "Make a report from other tools' output",
           "  gpubench import nvbandwidth.txt all_reduce.txt fio.json > vendor.json\n  gpubench import gdsio.txt --gpu "
           "'RTX 6000 Ada'\n\n"
           "It reads nvbandwidth, nccl-tests, bandwidthTest, p2pBandwidthLatencyTest, gpu-burn, gdsio and fio.",
           {{"--gpu", "NAME", "The model of the cards, where the output does not say"},
            {"--label", "NAME", "The machine's name in the report (default: the first file's)"}},
           "FILE...",
           import_logs},
          {"compare",
           "Compare reports with the first, or a fleet with itself",
           "  gpubench compare before.json after.json\n  gpubench compare reports/ --output fleet.html\n  gpubench "
           "compare baseline.json today.json --fail-on-regression 5%",
           {{"--fail-on-regression", "SHARE",
             "Exit 1 if a case is this much slower than in the first report, or no longer runs"}},
           "REPORT...",
           compare_reports}};
}

}  // namespace bench
