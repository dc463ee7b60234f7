#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reports/diagnosis/diagnosis.h"
#include "reports/model/report.h"

namespace reports {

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
  std::vector<std::string> troubles;
};

struct ComparisonEntry {
  /// Index into `Comparison::machines`.
  int report = 0;
  std::string machine;
  std::string device;
  double value = 0;
  /// Unknown when the first report lacks the case.
  std::optional<double> ratio;
  std::optional<Change> change;
  std::optional<std::string> baseline_device;
  /// The share of the first report's speed that it has lost beyond doubt.
  double clear_loss = 0;
  /// The same by the two intervals alone, which do not show how runs differ.
  double apparent_loss = 0;
  /// The least share that would have counted as a change.
  std::optional<double> resolution;
  /// It is the same only in that a large change could not have been told.
  bool too_noisy = false;
};

/// A case that was tried and gave no figure.
struct MissingEntry {
  int report = 0;
  std::string machine;
  std::string device;
  Status status = Status::failed;
  std::string reason;
  bool first_has_figure = false;
};

/// One case over all like devices: cards of a model, CPUs of a model, or drives of a model.
struct FleetSpread {
  std::string hardware;
  int count = 0;
  double min = 0;
  double median = 0;
  double max = 0;
  /// Not written: the entries hold them.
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

struct Unreadable {
  std::string file;
  std::string reason;
};

/// A fact about a machine that differs from the first report's.
struct Difference {
  int report = 0;
  std::string machine;
  std::string what;
  std::string before;
  std::string after;
};

/// Reports with the same cards.
struct HardwareGroup {
  std::string hardware;
  std::vector<int> reports;
};

/// The `benchmark` of the regression that a card is gone.
inline constexpr const char* kMissingCard = "inventory";

struct Regression {
  std::string machine;
  std::string device;
  std::string benchmark;
  Params params;
  /// Nothing if the case gave no figure at all.
  std::optional<double> loss;
};

/// Up to so many reports are each shown against the first. More make a fleet.
inline constexpr size_t kMaxSideBySide = 4;

struct Comparison {
  bool simulated = false;
  std::vector<ComparedMachine> machines;
  std::vector<ComparisonRow> rows;
  std::vector<Outlier> outliers;
  std::vector<Unreadable> unreadable;
  std::vector<HardwareGroup> groups;
  /// Empty for a fleet.
  std::vector<Difference> changes;
  /// Nothing unless they were asked for.
  std::optional<std::vector<Regression>> regressions;
};

/// Joins results of equal benchmark, params, unit and kind of device, and holds each against the first report's.
/// It keeps only the figures of a report, so that thousands fit in memory.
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

/// The cases that lost more than `share` of the first report's speed or no longer give a figure, and the cards that are
/// gone.
std::vector<Regression> regressions_of(const Comparison& comparison, double share);

}  // namespace reports
