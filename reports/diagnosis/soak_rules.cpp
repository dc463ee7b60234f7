#include <fmt/core.h>

#include <algorithm>

#include "reports/diagnosis/rules.h"
#include "reports/model/metrics.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

void check_ecc_errors(const std::string& id, const ErrorCounts& errors, Findings& findings) {
  if (const int64_t count = errors.ecc_uncorrected.value_or(0); count > 0) {
    findings.push_back(
        {.code = "ecc_errors",
         .severity = Severity::error,
         .device = id,
         .message = fmt::format("{} counted {} that ECC could not correct.", id, counted(count, "memory error")),
         .remedy = "Reboot, so that the driver retires the memory, and run `gpubench memtest`. If it repeats, return "
                   "the card.",
         .cause = "Failing VRAM.",
         .cost = "Jobs on it crash."});
  }
  if (const int64_t count = errors.ecc_corrected.value_or(0); count > 0) {
    findings.push_back(
        {.code = "ecc_errors",
         .severity = Severity::warning,
         .device = id,
         .message = fmt::format("{} corrected {}. A healthy card has none.", id, counted(count, "memory error")),
         .remedy =
             "Run `gpubench memtest`, and watch `nvidia-smi -q -d ECC`. Return the card if the count keeps rising.",
         .cause = "VRAM that is hot or beginning to fail.",
         .cost = "Nothing yet: the data was correct."});
  }
}

void check_pcie_replays(const std::string& id, int64_t replays, double seconds, Findings& findings) {
  if (replays <= 0) return;
  Finding finding{.code = "pcie_errors",
                  .severity = Severity::note,
                  .device = id,
                  .message = fmt::format("The PCIe link of {} resent {} after errors.", id, counted(replays, "packet")),
                  .remedy = "So few do no harm.",
                  .cause = "A marginal contact or riser."};
  const double minutes = std::max(seconds / 60, 1.0);
  if (static_cast<double>(replays) > threshold("pcie_replays_per_minute") * minutes) {
    finding.severity = Severity::warning;
    finding.remedy = "Reseat it or replace the riser, or set the slot one generation lower.";
    finding.cost = "Slower copies, and the card may fall off the bus.";
  }
  findings.push_back(finding);
}

std::string describe_rates(const SoakSummary& soak) {
  return fmt::format("sustains {}, against {} at the start", format_quantity(soak.sustained_rate, "FLOP/s"),
                     format_quantity(soak.first_rate, "FLOP/s"));
}

std::string describe_peak_temperature(const SoakSummary& soak) {
  if (!soak.hottest_c) return "";
  return fmt::format(", and reached {:.0f} C", *soak.hottest_c);
}

std::string describe_throttling(const std::string& id, const SoakSummary& soak) {
  std::string when = "from the start";
  if (soak.throttle_s > 0.0) when = fmt::format("after {:.0f} s", *soak.throttle_s);
  return fmt::format("{} throttled {}{}. It {}.", id, when, describe_peak_temperature(soak), describe_rates(soak));
}

void check_slowdown(const Card& card, const SoakSummary& soak, Findings& findings) {
  const std::string& id = card.gpu.id;
  const double slowdown = soak.slowdown();
  const double noticeable_slowdown = threshold("soak_slowdown_note");
  const bool slowed = slowdown >= noticeable_slowdown;
  if (!slowed && !soak.throttle_s) return;
  Finding finding{.severity = Severity::warning,
                  .device = id,
                  .remedy = kCoolingRemedy,
                  .measured = soak.sustained_rate,
                  .expected = soak.first_rate,
                  .unit = "FLOP/s"};
  if (soak.throttle_s) {
    finding.code = "thermal_throttle";
    finding.message = describe_throttling(id, soak);
    finding.cause = "Too little air reaches it, or the air is warm.";
  } else {
    finding.code = "soak_slowdown";
    if (slowdown < threshold("soak_slowdown_warning")) finding.severity = Severity::note;
    finding.message = fmt::format("{} {}{}.", id, describe_rates(soak), describe_peak_temperature(soak));
    finding.cause = "Its clock falls as it warms, though it reported no thermal limit.";
  }
  // The cost is unknown for a GPU that throttles from the start, because its first rate is already lowered.
  if (slowed) {
    finding.cost = cost_of_slow_gemm(card, 1 - slowdown);
  } else if (soak.throttle_s > 0.0) {
    finding.cost = fmt::format("Little: under {} of its speed.", format_percent(noticeable_slowdown));
  }
  findings.push_back(finding);
}

void check_fan(const Card& card, const SoakSummary& soak, Findings& findings) {
  // A passively cooled card reports a fan speed of zero, or none.
  const bool has_no_fan = card.spec != nullptr && card.spec->cooler == Cooler::passive;
  const auto& fan_percent = soak.fan_while_throttled;
  if (has_no_fan || !fan_percent || *fan_percent >= threshold("fan_short_percent")) return;
  findings.push_back({.code = "fan_curve",
                      .severity = Severity::warning,
                      .device = card.gpu.id,
                      .message = fmt::format("{} throttles with its fan at {:.0f}%.", card.gpu.id, *fan_percent),
                      .remedy = "Set a steeper fan curve, with nvidia-settings or the maker's tool, and soak it again.",
                      .cause = "Its fan curve favours quiet over speed.",
                      .measured = fan_percent,
                      .expected = 100,
                      .unit = "%"});
}

ErrorCounts memtest_errors(const Result& memtest) {
  const auto count = [&memtest](const char* key) {
    return static_cast<int64_t>(std::clamp(number_of(memtest.details, key).value_or(0), 0.0, 1e15));
  };
  return {.ecc_corrected = count("ecc_corrected"), .ecc_uncorrected = count("ecc_uncorrected")};
}

}  // namespace

void check_soak(const Card& card, Findings& findings) {
  const std::string& id = card.gpu.id;
  for (const Result* result : card.results) {
    if (kind_of(*result) == MetricKind::memtest) check_ecc_errors(id, memtest_errors(*result), findings);
  }
  if (card.soak == nullptr) return;
  const auto summary = summary_of(*card.soak);
  const double seconds = summary ? summary->seconds : 0;
  check_ecc_errors(id, card.soak->errors, findings);
  check_pcie_replays(id, card.soak->errors.pcie_replays.value_or(0), seconds, findings);
  if (!summary) return;
  check_slowdown(card, *summary, findings);
  check_fan(card, *summary, findings);
}

}  // namespace reports
