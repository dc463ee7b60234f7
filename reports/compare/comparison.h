#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reports/compare/configuration.h"
#include "reports/diagnosis/diagnosis.h"
#include "reports/model/report.h"

namespace reports {

/// The index of the baseline: the first report, with which the others are compared.
inline constexpr int kBaselineReport = 0;

/// Up to this many reports are each shown beside the baseline. More are shown as a fleet.
inline constexpr size_t kMaxSideBySide = 4;

/// Keeps a change that is exactly at a limit from passing it through a rounding error.
inline constexpr double kShareTolerance = 1e-9;

struct NamedReport {
  std::string file;
  Report report;
};

enum class Change { same, faster, slower };
inline std::vector<std::string> names_of(Change /*tag*/) { return {"same", "faster", "slower"}; }

struct ComparedMachine {
  std::string machine;
  std::string file;
  std::vector<std::string> gpus;
  bool simulated = false;
  bool complete = true;
  Verdict verdict = Verdict::pass;
  /// The codes of its errors and warnings, each with its device.
  std::vector<std::string> problems;
};

struct ComparisonEntry {
  /// Index into `Comparison::machines`.
  int report = 0;
  std::string machine;
  std::string device;
  double value = 0;
  /// The value divided by the baseline's. Empty if the baseline lacks the case.
  std::optional<double> ratio;
  std::optional<Change> change;
  std::optional<std::string> baseline_device;
  /// The share of the baseline's speed that was lost. Zero if the loss is within the noise.
  double significant_loss = 0;
  /// The loss if only the two confidence intervals are considered, and not the noise from run to run.
  double apparent_loss = 0;
  /// The smallest share that would have counted as a change.
  std::optional<double> resolution;
  /// `change` is "same", but the noise could hide a large change.
  bool too_noisy = false;
};

/// A case that was tried and gave no value.
struct MissingEntry {
  int report = 0;
  std::string machine;
  std::string device;
  Status status = Status::failed;
  std::string reason;
  bool baseline_has_value = false;
};

/// The values of one case over all GPUs, CPUs or drives of one model.
struct FleetSpread {
  std::string hardware;
  int count = 0;
  double min = 0;
  double median = 0;
  double max = 0;
  /// Sorted. Left out of the JSON, where the entries have them.
  std::vector<double> values;
};

struct ComparisonRow {
  std::string benchmark;
  Params params;
  std::string unit;
  std::vector<ComparisonEntry> entries;
  std::vector<MissingEntry> missing;
  std::vector<FleetSpread> spreads;
};

struct Outlier {
  std::string machine;
  std::string device;
  std::string benchmark;
  std::string file;
  /// Its speed as a share of the median of its model, in its worst case.
  double share_of_median = 0;
};

struct UnreadableFile {
  std::string file;
  std::string reason;
};

/// Reports with the same GPUs.
struct HardwareGroup {
  std::string hardware;
  std::vector<int> reports;
};

/// The `benchmark` of a `Regression` that stands for a missing GPU.
inline constexpr const char* kMissingGpu = "inventory";

struct Regression {
  std::string machine;
  std::string device;
  std::string benchmark;
  Params params;
  /// Empty if the case gave no value at all.
  std::optional<double> loss;
};

struct Comparison {
  bool simulated = false;
  std::vector<ComparedMachine> machines;
  std::vector<ComparisonRow> rows;
  std::vector<Outlier> outliers;
  std::vector<UnreadableFile> unreadable;
  std::vector<HardwareGroup> groups;
  /// Empty for a fleet.
  std::vector<ConfigurationChange> changes;
  /// Set only for --fail-on-regression.
  std::optional<std::vector<Regression>> regressions;

  bool is_fleet() const { return machines.size() > kMaxSideBySide; }
  bool has_regressions() const { return regressions && !regressions->empty(); }
};

/// Groups the results that have the same benchmark, params, unit and kind of device, and compares each with the
/// baseline. It keeps only a few values of each result, so that thousands of reports fit in memory.
class Comparer {
 public:
  Comparer();
  ~Comparer();
  void add(const std::string& file, const Report& report);
  Comparison finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

Comparison compare(const std::vector<NamedReport>& reports);

}  // namespace reports
