#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/figures.h"

namespace reports {

/// A card's best figure of one kind, beside what a healthy card reaches.
struct RateCheck {
  std::string title;
  const Result* result = nullptr;
  /// The data sheet's dense peak, or the link's limit.
  double peak = 0;
  double usual = 0;
  /// Below this it is slow.
  double least = 0;

  double value() const { return result->value.value_or(0); }
  bool is_low() const { return value() < least; }
};

/// For each precision with a reference. The first speaks for the card: the better of fp16 and bf16, if they were run.
std::vector<RateCheck> gemm_checks(const Card& card);
/// The bandwidth, and then any one kernel that is slow although the bandwidth is not.
std::vector<RateCheck> memory_checks(const Card& card);
/// Against the link as it was under load.
std::optional<RateCheck> link_check(const Card& card);

std::vector<RateCheck> rate_checks_of(const Card& card);

}  // namespace reports
