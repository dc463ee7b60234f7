#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/diagnosis/rate_checks.h"
#include "reports/diagnosis/rules.h"
#include "reports/support/units.h"

namespace reports {
namespace {

// Partner cards round their limits differently.
constexpr double kLoweredLimit = 0.97;

/// Against the healthy rate if the card has one, else against its boost clock.
std::string cost_of_low_clock(const Card& card, const Telemetry& seen) {
  const std::vector<RateCheck> checks = gemm_checks(card);
  double share = card.spec != nullptr && seen.sm_clock_mhz ? seen.sm_clock_mhz->median / card.spec->boost_mhz : 0;
  if (!checks.empty()) {
    const RateCheck& check = checks.front();
    share = number_of(check.result->details, "sustained").value_or(check.value()) / check.usual;
  }
  return share > 0 ? cost_of_slow_gemm(card, share) : "";
}

void judge_reasons(const Card& card, const Telemetry& seen, const std::vector<std::string>& reasons,
                   Findings& findings) {
  const std::string& id = card.gpu.id;
  std::string clock = seen.sm_clock_mhz ? fmt::format(" to {:.0f} MHz", seen.sm_clock_mhz->min) : "";
  if (seen.sm_clock_mhz && card.spec != nullptr) clock += fmt::format(" (its boost clock is {})", card.spec->boost_mhz);
  const std::string cost = cost_of_low_clock(card, seen);
  const bool braked = std::ranges::count(reasons, "power_brake") > 0;
  const bool hot = std::ranges::any_of(reasons, is_thermal);
  if (braked) {
    findings.push_back({"power_brake", Severity::error, id,
                        fmt::format("{} is held{} by the machine's power brake.", id, clock),
                        "Check the power supplies and the card's cables, then the board's firmware log.",
                        "A power supply has failed or is unplugged, or the board misreads one.", cost});
  }
  if (hot) {
    const std::string heat = seen.temperature_c ? fmt::format(" at {:.0f} C", seen.temperature_c->max) : "";
    findings.push_back({"thermal_throttle", Severity::warning, id,
                        fmt::format("{} slowed{}{} to protect itself from heat.", id, clock, heat), kCoolingRemedy,
                        "Too little air reaches it, or its cooler has lost contact.", cost});
  }
  if (!braked && !hot) {
    findings.push_back({"hw_slowdown", Severity::warning, id,
                        fmt::format("{} was slowed{} by its hardware protection.", id, clock),
                        "Check its power cables and its cooling, and run `gpubench soak`.",
                        "A dip in its power supply, or a hot spot.", cost});
  }
}

}  // namespace

bool was_held_back(const Result& result) {
  if (!result.telemetry || !result.telemetry->throttle_reasons) return false;
  // Healthy cards raise these flags for a moment.
  const bool lasted = result.telemetry->readings != 1;
  return std::ranges::any_of(*result.telemetry->throttle_reasons, [lasted](const std::string& reason) {
    return reason == "power_brake" || (lasted && (is_thermal(reason) || reason == "hw_slowdown"));
  });
}

void judge_clocks(const Card& card, Findings& findings) {
  std::set<std::vector<std::string>> judged;
  for (const Result* result : card.results) {
    const auto& seen = result->telemetry;
    if (!seen || !seen->throttle_reasons || !was_held_back(*result)) continue;
    constexpr size_t kMaxKinds = 64;
    if (judged.size() < kMaxKinds && judged.insert(*seen->throttle_reasons).second)
      judge_reasons(card, *seen, *seen->throttle_reasons, findings);
  }
  const double share = card.power_share();
  if (share >= kLoweredLimit) return;
  const double limit = card.gpu.power_limit_w.value_or(0);
  findings.push_back(
      {"power_limited", Severity::note, card.gpu.id,
       fmt::format("{} is limited to {:.0f} W of its {:.0f} W, and is judged at that.", card.gpu.id, limit,
                   limit / share),
       fmt::format("If the PSU and the circuit allow, `sudo nvidia-smi -pl {:.0f}` lifts it.", limit / share),
       "Someone set this limit. It is no fault.",
       fmt::format("Large matrix products lose up to {}. Generating tokens loses little.", format_percent(1 - share)),
       limit, limit / share, "W"});
}

}  // namespace reports
