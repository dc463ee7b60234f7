#include <fmt/core.h>

#include <algorithm>

#include "reports/diagnosis/rules.h"
#include "reports/model/metrics.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

void judge_errors(const std::string& id, const ErrorCounts& errors, double seconds, Findings& findings) {
  if (const int64_t count = errors.ecc_uncorrected.value_or(0); count > 0) {
    findings.push_back(
        {"ecc_errors", Severity::error, id,
         fmt::format("{} counted {} that ECC could not correct.", id, counted(count, "memory error")),
         "Reboot, so that the driver retires the memory, and run `gpubench memtest`. If it repeats, return the card.",
         "Failing memory.", "Jobs on it crash."});
  }
  if (const int64_t count = errors.ecc_corrected.value_or(0); count > 0) {
    findings.push_back(
        {"ecc_errors", Severity::warning, id,
         fmt::format("{} corrected {}, where none is normal.", id, counted(count, "memory error")),
         "Run `gpubench memtest`, and watch `nvidia-smi -q -d ECC`. Return the card if the count keeps rising.",
         "Memory that is hot or beginning to fail.", "Nothing yet: the data was right."});
  }
  if (const int64_t count = errors.pcie_replays.value_or(0); count > 0) {
    const bool many = static_cast<double>(count) > threshold("pcie_replays_per_minute") * std::max(seconds / 60, 1.0);
    findings.push_back(
        {"pcie_errors", many ? Severity::warning : Severity::note, id,
         fmt::format("The link of {} sent {} again after an error.", id, counted(count, "packet")),
         many ? "Reseat it or replace the riser, or set the slot one generation lower." : "So few do no harm.",
         "A marginal contact or riser.", many ? "Slower copies, and the card may fall off the bus." : ""});
  }
}

void judge_heat(const Card& card, const SoakSummary& soak, Findings& findings) {
  const std::string& id = card.gpu.id;
  const double slowdown = soak.slowdown();
  const bool notable = slowdown >= threshold("soak_slowdown_note");
  Finding finding{.device = id,
                  .remedy = kCoolingRemedy,
                  .measured = soak.sustained_rate,
                  .expected = soak.first_rate,
                  .unit = "FLOP/s"};
  const std::string rates =
      fmt::format("sustains {}, against {} at the start", format_quantity(soak.sustained_rate, "FLOP/s"),
                  format_quantity(soak.first_rate, "FLOP/s"));
  const std::string heat = soak.hottest_c ? fmt::format(", and reached {:.0f} C", *soak.hottest_c) : "";
  if (notable) finding.cost = cost_of_slow_gemm(card, 1 - slowdown);
  if (soak.throttle_s) {
    finding.code = "thermal_throttle";
    finding.severity = Severity::warning;
    finding.message = fmt::format(
        "{} throttled {}{}. It {}.", id,
        *soak.throttle_s > 0 ? fmt::format("after {:.0f} s", *soak.throttle_s) : "from the start", heat, rates);
    finding.cause = "Too little air reaches it, or the air is warm.";
    // One that throttles from the start has lost its speed before the first figure.
    if (!notable && *soak.throttle_s > 0)
      finding.cost = fmt::format("Little: under {} of its speed.", format_percent(threshold("soak_slowdown_note")));
    findings.push_back(finding);
  } else if (notable) {
    finding.code = "soak_slowdown";
    finding.severity = slowdown >= threshold("soak_slowdown_warning") ? Severity::warning : Severity::note;
    finding.message = fmt::format("{} {}{}.", id, rates, heat);
    finding.cause = "Its clock falls as it warms, though no thermal limit was seen.";
    findings.push_back(finding);
  }
  // A card with no fan of its own reads zero, or nothing.
  if (const auto& fan = soak.fan_while_throttled;
      fan && *fan < threshold("fan_short_percent") && (card.spec == nullptr || card.spec->cooler != Cooler::passive)) {
    findings.push_back({"fan_curve", Severity::warning, id,
                        fmt::format("{} throttles with its fan at {:.0f}%.", id, *fan),
                        "Set a steeper fan curve, with nvidia-settings or the maker's tool, and soak it again.",
                        "Its fan curve favours quiet over speed.", "", fan, 100, "%"});
  }
}

}  // namespace

void judge_soak(const Card& card, Findings& findings) {
  for (const Result* result : card.results) {
    if (kind_of(*result) != MetricKind::memtest) continue;
    const auto count = [result](const char* key) {
      return static_cast<int64_t>(std::clamp(number_of(result->details, key).value_or(0), 0.0, 1e15));
    };
    judge_errors(card.gpu.id, {count("ecc_corrected"), count("ecc_uncorrected")}, 0, findings);
  }
  if (card.soak == nullptr) return;
  const auto summary = summary_of(*card.soak);
  judge_errors(card.gpu.id, card.soak->errors, summary ? summary->seconds : 0, findings);
  if (summary) judge_heat(card, *summary, findings);
}

}  // namespace reports
