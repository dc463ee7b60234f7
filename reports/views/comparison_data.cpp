#include "reports/views/comparison_data.h"

#include "reports/support/json.h"

namespace reports {

void fields(auto& field, ComparedMachine& machine) {
  field("machine", machine.machine);
  field("file", machine.file);
  field("gpus", machine.gpus);
  field("simulated", machine.simulated);
  field("complete", machine.complete);
  field("verdict", machine.verdict);
  field("troubles", machine.problems);
}

void fields(auto& field, ComparisonEntry& entry) {
  field("machine", entry.machine);
  field("report", entry.report);
  field("device", entry.device);
  field("value", entry.value);
  field("ratio", entry.ratio);
  field("change", entry.change);
  field("resolution", entry.resolution);
  field("too_noisy", entry.too_noisy);
  field("baseline_device", entry.baseline_device);
}

void fields(auto& field, MissingEntry& entry) {
  field("machine", entry.machine);
  field("report", entry.report);
  field("device", entry.device);
  field("status", entry.status);
  field("reason", entry.reason);
}

void fields(auto& field, FleetSpread& spread) {
  field("hardware", spread.hardware);
  field("count", spread.count);
  field("min", spread.min);
  field("median", spread.median);
  field("max", spread.max);
}

void fields(auto& field, ComparisonRow& row) {
  field("benchmark", row.benchmark);
  field("params", row.params);
  field("unit", row.unit);
  field("entries", row.entries);
  field.if_known("missing", row.missing);
  field("spreads", row.spreads);
}

void fields(auto& field, Outlier& outlier) {
  field("machine", outlier.machine);
  field("file", outlier.file);
  field("device", outlier.device);
  field("benchmark", outlier.benchmark);
  field("share_of_median", outlier.share_of_median);
}

void fields(auto& field, UnreadableFile& unreadable) {
  field("file", unreadable.file);
  field("reason", unreadable.reason);
}

void fields(auto& field, HardwareGroup& group) {
  field("hardware", group.hardware);
  field("reports", group.reports);
}

void fields(auto& field, ConfigurationChange& change) {
  field("machine", change.machine);
  field("report", change.report);
  field("what", change.what);
  field("before", change.before);
  field("after", change.after);
}

void fields(auto& field, Regression& regression) {
  field("machine", regression.machine);
  field("device", regression.device);
  field("benchmark", regression.benchmark);
  field("params", regression.params);
  field("loss", regression.loss);
}

std::string comparison_json(const Comparison& comparison) {
  std::string text = pretty_json({{"schema", "gpubench-comparison/1"},
                                  {"simulated", comparison.simulated},
                                  {"machines", write_json(comparison.machines)},
                                  {"groups", write_json(comparison.groups)},
                                  {"changes", write_json(comparison.changes)},
                                  {"outliers", write_json(comparison.outliers)},
                                  {"regressions", write_json(comparison.regressions)},
                                  {"unreadable", write_json(comparison.unreadable)}});
  // The rows of a fleet would take gigabytes as one JSON tree, so they are appended as text, one per line.
  text.resize(text.rfind("\n}"));
  text += ",\n  \"rows\": [";
  const char* separator = "\n    ";
  for (const ComparisonRow& row : comparison.rows) {
    text += separator + compact_json(write_json(row));
    separator = ",\n    ";
  }
  text += "\n  ]\n}\n";
  return text;
}

Records entry_records(const Comparison& comparison) {
  Records records{{"benchmark", "case", "params", "unit", "machine", "file", "simulated", "device", "status", "value",
                   "ratio", "change", "resolution", "too_noisy"}};
  for (const ComparisonRow& row : comparison.rows) {
    const std::string name = describe_case(row.params);
    const std::string params = compact_json(write_json(row.params));
    const auto add = [&](const auto& entry, std::initializer_list<Scalar> outcome) {
      const ComparedMachine& machine = comparison.machines[static_cast<size_t>(entry.report)];
      records.rows.push_back(
          {row.benchmark, name, params, row.unit, machine.machine, machine.file, machine.simulated, entry.device});
      records.rows.back().insert(records.rows.back().end(), outcome);
    };
    for (const auto& entry : row.entries) {
      const std::string change = entry.change ? name_of(*entry.change) : "";
      add(entry,
          {"ok", entry.value, cell_or_empty(entry.ratio), change, cell_or_empty(entry.resolution), entry.too_noisy});
    }
    for (const auto& entry : row.missing) add(entry, {name_of(entry.status), "", "", "", "", ""});
  }
  return records;
}

}  // namespace reports
