#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/diagnosis/rate_checks.h"
#include "reports/diagnosis/rules.h"
#include "reports/support/units.h"

namespace reports {
namespace {

/// The throttled speed as a share of the expected GEMM rate, or else of the boost clock. Zero if unknown.
double throttled_speed_share(const Card& card, const Telemetry& telemetry) {
  if (const std::vector<RateCheck> checks = gemm_checks(card); !checks.empty()) {
    const RateCheck& check = checks.front();
    return number_of(check.result->details, "sustained").value_or(check.value()) / check.expected;
  }
  if (card.spec == nullptr || !telemetry.sm_clock_mhz) return 0;
  return telemetry.sm_clock_mhz->median / card.spec->boost_mhz;
}

/// " to 1500 MHz (its boost clock is 2520)", as far as that is known.
std::string describe_lowest_clock(const Card& card, const Telemetry& telemetry) {
  if (!telemetry.sm_clock_mhz) return "";
  std::string text = fmt::format(" to {:.0f} MHz", telemetry.sm_clock_mhz->min);
  if (card.spec != nullptr) text += fmt::format(" (its boost clock is {})", card.spec->boost_mhz);
  return text;
}

void report_throttling(const Card& card, const Telemetry& telemetry, Findings& findings) {
  const std::string& id = card.gpu.id;
  const std::string clock = describe_lowest_clock(card, telemetry);
  std::string cost;
  if (const double share = throttled_speed_share(card, telemetry); share > 0) cost = cost_of_slow_gemm(card, share);
  const bool power_brake = std::ranges::count(*telemetry.throttle_reasons, "power_brake") > 0;
  const bool thermal = std::ranges::any_of(*telemetry.throttle_reasons, is_thermal);
  if (power_brake) {
    findings.push_back({.code = "power_brake",
                        .severity = Severity::error,
                        .device = id,
                        .message = fmt::format("{} is throttled{} by the machine's power brake.", id, clock),
                        .remedy = "Check the power supplies and the card's cables, then the board's firmware log.",
                        .cause = "A power supply has failed or is unplugged, or the board misreads one.",
                        .cost = cost});
  }
  if (thermal) {
    std::string temperature;
    if (telemetry.temperature_c) temperature = fmt::format(" at {:.0f} C", telemetry.temperature_c->max);
    findings.push_back({.code = "thermal_throttle",
                        .severity = Severity::warning,
                        .device = id,
                        .message = fmt::format("{} slowed{}{} to protect itself from heat.", id, clock, temperature),
                        .remedy = kCoolingRemedy,
                        .cause = "Too little air reaches it, or its cooler has lost contact.",
                        .cost = cost});
  }
  if (!power_brake && !thermal) {
    findings.push_back({.code = "hw_slowdown",
                        .severity = Severity::warning,
                        .device = id,
                        .message = fmt::format("{} was slowed{} by its hardware protection.", id, clock),
                        .remedy = "Check its power cables and its cooling, and run `gpubench soak`.",
                        .cause = "A dip in its power supply, or a hot spot.",
                        .cost = cost});
  }
}

/// Reports each combination of throttle reasons once.
void check_throttling(const Card& card, Findings& findings) {
  constexpr size_t kMaxCombinations = 64;
  std::set<std::vector<std::string>> reported;
  for (const Result* result : card.results) {
    if (!was_throttled(*result)) continue;
    const Telemetry& telemetry = *result->telemetry;
    if (reported.size() < kMaxCombinations && reported.insert(*telemetry.throttle_reasons).second)
      report_throttling(card, telemetry, findings);
  }
}

void check_power_limit(const Card& card, Findings& findings) {
  // Board partners round their default limits differently.
  constexpr double kMinShareOfDefault = 0.97;
  const double share = card.power_share();
  if (share >= kMinShareOfDefault) return;
  const double limit = card.gpu.power_limit_w.value_or(0);
  const double default_limit = limit / share;
  findings.push_back(
      {.code = "power_limited",
       .severity = Severity::note,
       .device = card.gpu.id,
       .message = fmt::format("{} is limited to {:.0f} W of its {:.0f} W. The checks allow for that.", card.gpu.id,
                              limit, default_limit),
       .remedy = fmt::format("If the PSU and the circuit allow, `sudo nvidia-smi -pl {:.0f}` lifts it.", default_limit),
       .cause = "Someone set this limit. It is not a fault.",
       .cost = cost_of_power_limit(share),
       .measured = limit,
       .expected = default_limit,
       .unit = "W"});
}

}  // namespace

std::string cost_of_power_limit(double share) {
  return fmt::format("Large GEMMs run up to {} slower. Token generation is hardly affected.",
                     format_percent(1 - share));
}

bool was_throttled(const Result& result) {
  if (!result.telemetry || !result.telemetry->throttle_reasons) return false;
  // Healthy GPUs raise the thermal and slowdown flags for a moment, so a single reading does not count.
  const bool persisted = result.telemetry->readings != 1;
  return std::ranges::any_of(*result.telemetry->throttle_reasons, [persisted](const std::string& reason) {
    return reason == "power_brake" || (persisted && (is_thermal(reason) || reason == "hw_slowdown"));
  });
}

void check_clocks(const Card& card, Findings& findings) {
  check_throttling(card, findings);
  check_power_limit(card, findings);
}

}  // namespace reports
