#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/figures.h"

namespace reports {

/// A GPU's best result of one kind, with the reference values to check it against.
struct RateCheck {
  std::string title;
  const Result* result = nullptr;
  /// The data sheet's dense peak, or the link's limit.
  double peak = 0;
  /// What a healthy GPU of this model reaches.
  double expected = 0;
  /// Below this the GPU counts as slow.
  double minimum = 0;

  double value() const { return result->value.value_or(0); }
  bool is_low() const { return value() < minimum; }
};

/// One check for each precision that has a reference. The first is the main one: bf16, or fp16 if only that is normal.
std::vector<RateCheck> gemm_checks(const Card& card);
/// The memory bandwidth, followed by the slowest kernel if only that is low.
std::vector<RateCheck> memory_checks(const Card& card);
/// Host copies against the PCIe link as it was under load.
std::optional<RateCheck> link_check(const Card& card);

/// All of the above.
std::vector<RateCheck> rate_checks_of(const Card& card);

/// `lanes`, limited to the data sheet's PCIe width. Some x8 chips report x16.
int usable_lanes(const Card& card, int lanes);

}  // namespace reports
