#pragma once

#include <optional>
#include <string>

#include "reports/support/finding.h"

namespace bench {

reports::Finding driver_finding(const std::string& code, const std::string& message, const std::string& remedy);

/// Why the driver lists no card, from what starting NVML returned. Nothing on a machine that simply has none.
std::optional<reports::Finding> why_no_gpus(std::optional<int> nvml_result);

struct CardProblem {
  /// Why no job can run on the card.
  std::string reason;
  /// Nothing if the card is healthy, and this process just has no access to it.
  std::optional<reports::Finding> fault;
};

/// What a result other than success means for the card that gave it.
CardProblem card_problem_of(const std::string& id, int nvml_result);

}  // namespace bench
