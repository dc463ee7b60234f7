#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reports/gpu/gpu_specs.h"
#include "reports/model/report.h"

namespace reports {

/// m x n x k of the smallest GEMM whose rate is judged.
inline constexpr double kLargeGemmVolume = 4096.0 * 4096 * 4096;

/// All that a report holds of one GPU. It points into the report.
struct Card {
  const Report* report = nullptr;
  Gpu gpu;
  /// Null for a model outside the catalog, a MIG slice, and a cut-down namesake.
  const GpuSpec* spec = nullptr;
  std::vector<const Result*> results;
  const Timeline* soak = nullptr;

  /// The catalog's name if it has one, so that two spellings of a model are one.
  std::string model() const;
  bool is_integrated() const;
  /// Its power limit as a share of the default; 1 if that is not lowered or not known.
  double power_share() const;
  bool was_busy() const;
  /// The fastest usable result that passes the test. Null if there is none.
  template <class Test>
  const Result* best(Test wanted) const {
    const Result* found = nullptr;
    for (const Result* result : results) {
      if (is_usable(*result) && (found == nullptr || speed_of(*result) > speed_of(*found)) && wanted(*result))
        found = result;
    }
    return found;
  }

  /// Whether the result is large enough to show the card's own limit, and not a cache's or a latency.
  bool is_large_gemm(const Result& result) const;
  bool is_past_cache(const Result& result) const;
  /// Of the fastest usable result for each value of the param, the slowest: a fault in one kind must not hide.
  const Result* slowest_kind(const char* key, const std::function<bool(const Result&)>& wanted) const;
  /// The best large pinned copy in the slower direction, with nothing else on the link.
  const Result* pinned_copy() const;
};

/// The machine's GPUs, and then any other that a result names.
std::vector<Card> cards_of(const Report& report);

}  // namespace reports
