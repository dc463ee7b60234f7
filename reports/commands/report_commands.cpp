#include "reports/commands/report_commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "reports/commands/notice.h"
#include "reports/commands/report_files.h"
#include "reports/compare/regression.h"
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

namespace reports {
namespace {

Exit show(const Arguments& given) {
  Arguments arguments = given;
  const std::string format = lower(given.get("--format").value_or(""));
  const bool for_google_benchmark = format == "google-benchmark" || format == "gbench" || format == "benchmark";
  if (for_google_benchmark) arguments.flags["--format"] = {"json"};
  const Output output = arguments.output();
  const std::string& path = arguments.operands.front();
  const Json saved = read_report_json(path);
  const Report report = report_from_json(saved, path);
  Document document = report_view(report);
  // Plain JSON is printed as it was saved, so that keys from a later release are kept.
  document.json = for_google_benchmark ? google_benchmark_json(report) : pretty_json(saved);
  emit(document, output);
  if (!arguments.has("--strict")) return Exit::done;
  return exit_status(diagnose(report), /*strict=*/true);
}

Exit check(const Arguments& arguments) {
  const auto plan = arguments.get("--plan");
  // The plan counts as an input, so that --output cannot overwrite it.
  Arguments inputs = arguments;
  if (plan) inputs.operands.push_back(*plan);
  const Output output = inputs.output();
  const Report report = read_report(arguments.operands.front());
  AcceptanceResult acceptance;
  if (plan) check_acceptance(read_plan(*plan), report, acceptance);
  if (const auto cards = arguments.get("--expect"))
    check_acceptance(parse_expectation(*cards, report.machine), report, acceptance);
  emit(check_view(report, acceptance), output);
  return exit_status(judge(report, acceptance.findings).verdict, arguments.has("--strict"));
}

Exit import_logs(const Arguments& arguments) {
  const bool on_terminal = isatty(STDOUT_FILENO) != 0 && !arguments.has("--output");
  const Format default_format = on_terminal ? Format::text : Format::json;
  const Output output = arguments.output(default_format);
  Report report = import_files(arguments.operands,
                               {arguments.get("--gpu"), arguments.get("--model"), arguments.get("--precision")});
  if (const auto label = arguments.get("--label")) report.machine.label = decode_text(*label);
  emit(report_view(report), output);
  if (!on_terminal) write_all(STDERR_FILENO, render_text(summary_view(report), style_for(STDERR_FILENO)));
  if (!arguments.has("--strict")) return Exit::done;
  return exit_status(report.findings, /*strict=*/true);
}

Comparison compare_files(const std::vector<std::string>& paths, const Output& output) {
  Comparer comparer;
  std::vector<UnreadableFile> unreadable = read_reports(
      paths, output, [&comparer](const std::string& file, const Report& report) { comparer.add(file, report); });
  Comparison comparison = comparer.finish();
  comparison.unreadable = std::move(unreadable);
  return comparison;
}

Exit compare_reports(const Arguments& arguments) {
  const Output output = arguments.output();
  std::optional<double> max_loss;
  if (const auto text = arguments.get("--fail-on-regression")) max_loss = parse_share(*text, "--fail-on-regression");
  Comparison comparison = compare_files(arguments.operands, output);
  for (const UnreadableFile& file : comparison.unreadable) print_notice("warning: " + file.reason);
  if (max_loss) comparison.regressions = regressions_of(comparison, *max_loss);
  emit(comparison_view(comparison, output.format), output);
  if (max_loss) {
    const GateResult gate = regression_gate(comparison, *max_loss);
    if (gate.status == Exit::not_tested) print_notice("--fail-on-regression could not tell: " + gate.reason);
    if (gate.status != Exit::done) return gate.status;
  }
  const bool has_warnings = !comparison.unreadable.empty() || !comparison.outliers.empty();
  if (has_warnings && arguments.has("--strict")) return Exit::fault;
  return Exit::done;
}

}  // namespace

std::vector<Command> report_commands() {
  return {
      {.name = "show",
       .help = "Show a saved report",
       .examples = "  gpubench show report.json\n"
                   "  gpubench show report.json --output report.html\n"
                   "  gpubench show report.json --format google-benchmark",
       .operands = "REPORT",
       .run = show,
       .has_metrics = true},
      {.name = "check",
       .help = "Give a saved report a verdict, and check it against a plan",
       .examples = "  gpubench check report.json\n"
                   "  gpubench check report.json --expect '4x RTX 4090'\n"
                   "  gpubench check report.json --plan plan.json --output verdict.html\n\n"
                   "Exit status: 0 pass or warn, 1 fail, 2 bad input, 3 incomplete.",
       .flags = {{"--plan", "PLAN", "A plan from gpuplan, or its estimate for a model: cards, links, RAM and speed"},
                 {"--expect", "CARDS", "Such as '4x RTX 4090', or '2x 4090, 1x 3090'"}},
       .operands = "REPORT",
       .run = check,
       .has_metrics = true},
      {.name = "import",
       .help = "Make a report from other tools' output",
       .examples = "  gpubench import nvbandwidth.txt all_reduce.txt fio.json > vendor.json\n"
                   "  gpubench import gdsio.txt --gpu 'RTX 6000 Ada'\n"
                   "  gpubench import ollama.txt --gpu '2x 3090' --model llama3.3:70b --precision q4_k_m\n\n"
                   "It reads nvbandwidth, nccl-tests, bandwidthTest, p2pBandwidthLatencyTest, gpu-burn, gdsio, fio, "
                   "dcgmi diag,\n"
                   "llama-bench, llama-batched-bench, vllm bench serve and ollama run --verbose.",
       .flags = {{"--gpu", "NAME", "The cards, where the output does not say: 4090, '4x 4090', or none for the CPU"},
                 {"--model", "NAME", "The language model that was run"},
                 {"--precision", "P", "Its precision, such as q4_k_m, where the output does not say"},
                 {"--label", "NAME", "The machine's name in the report (default: the first file's)"}},
       .operands = "FILE...",
       .run = import_logs,
       .has_metrics = true},
      {.name = "compare",
       .help = "Compare reports with the first, or find outliers in a fleet",
       .examples = "  gpubench compare before.json after.json\n"
                   "  gpubench compare reports/ --output fleet.html\n"
                   "  gpubench compare baseline.json today.json --fail-on-regression 5%",
       .flags = {{"--fail-on-regression", "SHARE",
                  "Exit 1 if a case is this much slower than in the first report, or no longer runs"}},
       .operands = "REPORT...",
       .run = compare_reports}};
}

}  // namespace reports
