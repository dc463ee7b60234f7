#include "reports/views/report_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/diagnosis/diagnosis.h"
#include "reports/model/report_json.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"
#include "reports/views/communication_view.h"
#include "reports/views/headline_view.h"
#include "reports/views/report_charts.h"
#include "reports/views/training_view.h"

namespace reports {

void fields(auto& field, OrderLine& line) {
  field("item", line.item);
  field("expected", line.ordered);
  field("found", line.found);
  field("met", line.met);
}

namespace {

std::string describe_link(const PcieLink& link) {
  if (link.gen && link.width) return fmt::format("PCIe Gen{} x{} under load", *link.gen, *link.width);
  return "";
}

std::string describe_gpu(const Gpu& gpu) {
  std::vector<std::string> words{gpu.name.value_or("unknown GPU")};
  if (gpu.mig == true) words.emplace_back("one MIG slice");
  if (gpu.memory_bytes) words.push_back(format_bytes(*gpu.memory_bytes));
  if (gpu.power_limit_w) words.push_back(fmt::format("{:.0f} W limit", *gpu.power_limit_w));
  words.push_back(gpu.integrated == true ? "integrated" : describe_link(gpu.pcie));
  if (gpu.driver) words.push_back("driver " + *gpu.driver);
  std::erase(words, "");
  return join(words);
}

std::string describe_cpu(const Machine& machine) {
  const Cpu& cpu = machine.cpu;
  std::vector<std::string> words;
  if (cpu.name) words.push_back(*cpu.name);
  if (cpu.cores) words.push_back(counted(*cpu.cores, "core"));
  if (cpu.threads) words.push_back(counted(*cpu.threads, "thread"));
  if (cpu.numa_nodes.size() > 1) words.push_back(fmt::format("{} NUMA nodes", cpu.numa_nodes.size()));
  if (cpu.usable_cores && cpu.usable_cores != cpu.cores)
    words.push_back(counted(*cpu.usable_cores, "core") + " usable");
  return join(words);
}

Facts machine_facts(const Report& report) {
  const Machine& machine = report.machine;
  Facts facts;
  const auto add = [&facts](const std::string& name, const std::vector<std::optional<std::string>>& pieces) {
    std::vector<std::string> known;
    for (const auto& piece : pieces) {
      if (piece && !piece->empty()) known.push_back(*piece);
    }
    if (!known.empty()) facts.rows.emplace_back(name, join(known));
  };
  const auto size = [](const std::optional<int64_t>& bytes, const char* note) {
    return bytes ? format_bytes(*bytes) + note : "";
  };
  add("Run", {report.created, report.mode, report.duration_s ? format_short(*report.duration_s, 1) + " s" : ""});
  add("System",
      {machine.host_name, machine.os, machine.kernel, machine.virtual_machine == true ? "virtual machine" : ""});
  add("CPU", {describe_cpu(machine)});
  add("RAM", {size(machine.memory_bytes, ""), size(machine.cgroup.memory_bytes, " cgroup limit")});
  if (const auto& disk = machine.disk) add("Disk", {disk->model, disk->device, disk->file_system, disk->directory});
  for (const Gpu& gpu : machine.gpus) add(gpu.id, {describe_gpu(gpu)});
  return facts;
}

std::string tally(const Report& report) {
  std::map<Status, int> counts;
  for (const Result& result : report.results) ++counts[result.status];
  std::vector<std::string> words;
  words.reserve(counts.size());
  for (const auto& [status, count] : counts) words.push_back(fmt::format("{} {}", count, name_of(status)));
  return words.empty() ? "No cases were run." : fmt::format("Cases: {}.", join(words));
}

std::string remarks(const Result& result) {
  if (result.status != Status::ok) return result.reason;
  std::vector<std::string> words;
  if (result.verified != true) words.emplace_back(result.verified ? "WRONG DATA" : "not verified");
  if (const auto rate = number_of(result.details, "sustained"))
    words.push_back("sustains " + format_quantity(*rate, result.unit));
  if (is_unproven(result)) words.emplace_back("unproven");
  for (const char* key : {"tool", "library", "engine", "remark"}) {
    if (result.details.contains(key)) words.push_back(text_of(result.details, key));
  }
  if (const auto seconds = number_of(result.details, "whole_file_s"))
    words.push_back("whole file in " + format_quantity(*seconds, "s"));
  if (const auto& seen = result.telemetry) {
    if (seen->sm_clock_mhz) words.push_back(fmt::format("{:.0f} MHz", seen->sm_clock_mhz->median));
    if (seen->power_w) words.push_back(fmt::format("{:.0f} W", seen->power_w->median));
    if (seen->temperature_c) words.push_back(fmt::format("{:.0f} C", seen->temperature_c->max));
    for (const std::string& reason : seen->throttle_reasons.value_or(std::vector<std::string>())) {
      // The power cap is what normally limits a busy card.
      if (reason != "power_cap") words.push_back(reason);
    }
  }
  return join(words);
}

std::vector<std::string> result_row(const Result& result) {
  const auto& range = result.interval;
  const double value = result.value.value_or(0);
  const std::string spread =
      range ? "±" + format_percent(std::max(range->high - value, value - range->low) / value, 1) : "";
  return {result.benchmark, describe_case(result.params),
          result.value ? format_quantity(value, result.unit) : name_of(result.status), spread, remarks(result)};
}

Records result_records(const Report& report) {
  Records records{{"machine", "simulated", "complete", "benchmark", "device", "case", "params", "status", "verified",
                   "value", "unit", "low", "high", "samples", "reason"}};
  for (const Result& result : report.results) {
    const auto& range = result.interval;
    records.rows.push_back({report.machine.label, report.simulated, report.complete, result.benchmark, result.device,
                            describe_case(result.params), compact_json(write_json(result.params)),
                            name_of(result.status), cell_or_empty(result.verified), cell_or_empty(result.value),
                            result.unit, range ? Scalar(range->low) : "", range ? Scalar(range->high) : "",
                            static_cast<int64_t>(result.samples.size()), result.reason});
  }
  return records;
}

std::string title_of(const std::string& kind, const Report& report) {
  return kind + ": " + (report.machine.label.empty() ? "no label" : report.machine.label);
}

Banner banner_of(const Judgement& judgement) {
  return {tone_of(judgement.verdict), upper(name_of(judgement.verdict)), judgement.reason};
}

/// The verdict, and the findings behind it.
Document opening(const std::string& kind, const Report& report, const Judgement& judgement, const Delivery& delivery) {
  Document document{title_of(kind, report)};
  document.add(banner_of(judgement));
  if (report.simulated) document.add(Paragraph{kSimulatedNotice, true});
  if (!report.complete && judgement.verdict != Verdict::incomplete)
    document.add(Paragraph{"INCOMPLETE: the run did not measure all that it was asked to.", true});
  if (!judgement.findings.empty()) {
    document.add(Heading{"Findings"});
    document.add(FindingList{judgement.findings});
  }
  if (delivery.lines.empty()) return document;
  Table table{{{"Item"}, {"Met"}, {"Expected"}, {"Found"}}};
  for (const OrderLine& line : delivery.lines)
    table.rows.push_back({line.item, !line.met ? "unknown" : *line.met ? "yes" : "NO", line.ordered, line.found});
  document.add(Heading{"Against the order"});
  document.add(std::move(table));
  return document;
}

}  // namespace

Document summary_view(const Report& report) {
  const Judgement judgement = judge(report);
  Document document{title_of("gpubench report", report)};
  if (report.simulated) document.add(Paragraph{kSimulatedNotice, true});
  document.add(machine_facts(report));
  add_headlines(report, document);
  add_training(report, document);
  add_communication(report, document);
  add_endurance(report, document);
  document.add(Heading{"Findings"});
  if (!judgement.findings.empty()) document.add(FindingList{judgement.findings});
  document.add(Paragraph{(judgement.findings.empty() ? "None. " : "") + tally(report)});
  document.add(banner_of(judgement));
  return document;
}

Document check_view(const Report& report, const Delivery& delivery) {
  const Judgement judgement = judge(report, delivery.findings);
  Document document = opening("gpubench check", report, judgement, delivery);
  add_rate_checks(report, document);
  add_endurance(report, document);
  document.add_to_page(Heading{"Machine"});
  document.add_to_page(machine_facts(report));
  add_charts(report, document);
  document.records.columns = {"machine", "simulated", "verdict", "severity", "code",
                              "device",  "message",   "cause",   "cost",     "remedy"};
  const std::string verdict = name_of(judgement.verdict);
  document.records.rows.push_back(
      {report.machine.label, report.simulated, verdict, "", "verdict", "", judgement.reason, "", "", ""});
  for (const Finding& finding : judgement.findings) {
    document.records.rows.push_back({report.machine.label, report.simulated, verdict, name_of(finding.severity),
                                     finding.code, finding.device.value_or(""), finding.message, finding.cause,
                                     finding.cost, finding.remedy});
  }
  Json json{{"schema", "gpubench-check/1"},        {"machine", report.machine.label},
            {"simulated", report.simulated},       {"verdict", verdict},
            {"reason", judgement.reason},          {"findings", write_json(judgement.findings)},
            {"figures", rate_checks_json(report)}, {"order", write_json(delivery.lines)}};
  document.json = pretty_json(json);
  return document;
}

Document report_view(const Report& report) {
  const Judgement judgement = judge(report);
  Document document = opening("gpubench report", report, judgement, {});
  add_rate_checks(report, document);
  document.add(Heading{"Machine"});
  document.add(machine_facts(report));
  add_headlines(report, document);
  add_training(report, document);
  add_communication(report, document);
  add_endurance(report, document);
  add_charts(report, document);
  std::map<std::string, Table> tables;
  for (const Result& result : report.results) tables[result.device].rows.push_back(result_row(result));
  for (auto& [device, table] : tables) {
    table.columns = {{"Test"}, {"Case"}, {"Median", true}, {"Interval", true}, {"Remarks"}};
    document.add(Heading{"Results on " + device});
    document.add(std::move(table));
  }
  document.add(Paragraph{tally(report)});
  // A terminal shows the end of a long text, so the verdict stands there too.
  if (!report.results.empty())
    document.add(Paragraph{fmt::format("Verdict: {}. {}", name_of(judgement.verdict), judgement.reason), true});
  document.records = result_records(report);
  document.json = pretty_json(report_to_json(report));
  return document;
}

}  // namespace reports
