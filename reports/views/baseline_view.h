#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/compare/comparison.h"
#include "reports/document/document.h"

namespace reports {

/// How one report differs from the baseline.
struct BaselineDiff {
  /// A row for each result.
  std::vector<std::vector<std::string>> rows;
  /// A bar for each of the first results that changed.
  std::vector<Bar> bars;
  /// The speed of each result as a multiple of the baseline, by benchmark and kind of device.
  std::map<std::string, std::vector<double>> speeds;
  int cases_in_common = 0;
  // Counts of results.
  int faster = 0;
  int slower = 0;
  int same = 0;
  int too_noisy = 0;
  int without_value = 0;
  int not_in_baseline = 0;
};

/// One for each report. The first compares the baseline with itself.
std::vector<BaselineDiff> baseline_diffs(const Comparison& comparison);

/// A section for each report after the baseline.
void add_baseline_diffs(const Comparison& comparison, std::vector<BaselineDiff> diffs, Document& document);

}  // namespace reports
