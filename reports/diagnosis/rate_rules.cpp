#include <fmt/core.h>

#include <algorithm>

#include "reports/diagnosis/rate_checks.h"
#include "reports/diagnosis/rules.h"
#include "reports/model/figures.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

/// A throttled result is left to `check_clocks`, which knows the cause.
bool is_low_without_throttling(const RateCheck& check) { return check.is_low() && !was_throttled(*check.result); }

Finding low_rate_finding(const char* code, const Card& card, const RateCheck& check, const std::string& test_name) {
  const std::string& unit = check.result->unit;
  return {.code = code,
          .severity = Severity::warning,
          .device = card.gpu.id,
          .message = fmt::format("{} reaches {} in {}, where {} is normal for the {}.", card.gpu.id,
                                 format_quantity(check.value(), unit), test_name, format_quantity(check.expected, unit),
                                 card.model()),
          .measured = check.value(),
          .expected = check.expected,
          .unit = unit};
}

/// Another job on the GPU explains a low rate better than any other cause.
Finding with_busy_cause(const Card& card, Finding finding) {
  if (card.was_busy()) {
    finding.cause = kBusyCause;
    finding.remedy = "Measure it again when it is idle.";
  }
  return finding;
}

/// The SM clock at which a GEMM ran.
struct GemmClock {
  double mhz = 0;
  /// As a share of the clock for which the data sheet gives the peak.
  double share = 0;
};

std::optional<double> sm_clock_mhz(const Result& result) {
  if (const auto burst = number_of(result.details, "burst_sm_clock_mhz"); burst > 0.0) return burst;
  const auto& telemetry = result.telemetry;
  if (!telemetry || !telemetry->sm_clock_mhz || telemetry->sm_clock_mhz->median <= 0) return std::nullopt;
  return telemetry->sm_clock_mhz->median;
}

std::optional<GemmClock> gemm_clock(const Card& card, const Result& result) {
  const auto mhz = sm_clock_mhz(result);
  if (!mhz) return std::nullopt;
  return GemmClock{*mhz, *mhz / card.spec->peak_mhz(text_of(result.params, "dtype"))};
}

/// A lowered power limit explains a low clock, but not a low rate at a high clock.
bool is_low_for_clock(const Card& card, const RateCheck& check, const GemmClock& clock) {
  const double expected_at_clock = std::min(check.peak, check.expected) * std::min(clock.share, 1.0);
  const double minimum_share =
      std::min(threshold("gemm_slow_for_clock_share"), check.minimum / check.expected / card.power_share());
  return check.value() < expected_at_clock * minimum_share;
}

std::string describe_peak_at_clock(const RateCheck& check, const GemmClock& clock) {
  const double peak = check.peak * clock.share;
  std::string text = fmt::format("At its {:.0f} MHz the dense peak is {}", clock.mhz, format_quantity(peak, "FLOP/s"));
  if (check.expected > peak) text += "; such cards usually clock higher";
  return text + ".";
}

void explain_slow_gemm(const Card& card, const RateCheck& check, const std::optional<GemmClock>& clock,
                       Finding& finding) {
  const bool normal_for_clock = clock && check.value() / clock->share >= check.minimum;
  if (normal_for_clock) {
    finding.cause = fmt::format(
        "Its clock stays below the {} MHz boost clock with no sign of overheating. The clock is locked, or the "
        "firmware limits it.",
        card.spec->boost_mhz);
    finding.remedy = "See `nvidia-smi -q -d CLOCK,PERFORMANCE`. `sudo nvidia-smi -rgc` resets a locked clock.";
    return;
  }
  finding.cause = clock ? "The clock does not explain it. " : "A low clock, which was not recorded. Or else: ";
  finding.cause += "Another job on the card, an old cuBLAS, or a card that is not the model it claims to be.";
  finding.remedy = "Run it again with the card idle. If it repeats, ask the seller or the host for another card.";
}

void check_main_gemm(const Card& card, const RateCheck& check, Findings& findings) {
  const auto clock = gemm_clock(card, *check.result);
  const bool low_for_clock = clock && is_low_for_clock(card, check, *clock);
  if (!low_for_clock && !is_low_without_throttling(check)) return;
  Finding finding = low_rate_finding("gemm_slow", card, check, check.title);
  if (clock) finding.message += " " + describe_peak_at_clock(check, *clock);
  finding.cost = cost_of_slow_gemm(card, check.value() / check.expected);
  explain_slow_gemm(card, check, clock, finding);
  findings.push_back(with_busy_cause(card, finding));
}

/// A burst ends before the power limit takes effect, so only the sustained rate shows a GPU that is starved of power.
void check_sustained_gemm(const Card& card, const RateCheck& burst, Findings& findings) {
  const auto sustained = number_of(burst.result->details, "sustained");
  const double share_of_burst = threshold("soak_gemm_share");
  if (!sustained || *sustained >= burst.minimum * share_of_burst || was_throttled(*burst.result)) return;
  const double expected = burst.expected * share_of_burst;
  const Finding finding{
      .code = "gemm_slow",
      .severity = Severity::warning,
      .device = card.gpu.id,
      .message = fmt::format("{} reaches {} in a burst of {}, and sustains only {}, where {} is normal for the {}.",
                             card.gpu.id, format_quantity(burst.value(), "FLOP/s"), burst.title,
                             format_quantity(*sustained, "FLOP/s"), format_quantity(expected, "FLOP/s"), card.model()),
      .remedy = "Run `gpubench soak`, and see `nvidia-smi -q -d POWER,PERFORMANCE` meanwhile.",
      .cause = "Its clock falls under load with no sign of overheating, so it is limited by power.",
      .cost = cost_of_slow_gemm(card, *sustained / expected),
      .measured = sustained,
      .expected = expected,
      .unit = "FLOP/s"};
  findings.push_back(with_busy_cause(card, finding));
}

void check_gemm_is_plausible(const Card& card, const RateCheck& check, Findings& findings) {
  // Accumulating in 16 bits doubles the peak of some GPUs, and boost clocks add a little.
  constexpr double kMaxShareOfPeak = 2.5;
  if (check.value() <= kMaxShareOfPeak * check.peak) return;
  findings.push_back({.code = "gemm_implausible",
                      .severity = Severity::note,
                      .device = card.gpu.id,
                      .message = fmt::format("{} shows {} in {}, which the {} cannot reach: its dense peak is {}.",
                                             card.gpu.id, format_quantity(check.value(), "FLOP/s"), check.title,
                                             card.model(), format_quantity(check.peak, "FLOP/s")),
                      .remedy = "Run `gpubench gemm` on the machine.",
                      .cause = "A wrong unit, or a wrong name for the card."});
}

void check_gemms(const Card& card, Findings& findings) {
  const std::vector<RateCheck> checks = gemm_checks(card);
  if (checks.empty()) return;
  for (const RateCheck& check : checks) check_gemm_is_plausible(card, check, findings);
  const RateCheck& main_check = checks.front();
  check_main_gemm(card, main_check, findings);
  if (main_check.is_low()) return;
  check_sustained_gemm(card, main_check, findings);
  for (const RateCheck& check : checks) {
    if (!is_low_without_throttling(check)) continue;
    Finding finding = low_rate_finding("gemm_slow", card, check, check.title);
    finding.severity = Severity::note;
    finding.cause =
        fmt::format("The library or a temporary load. The card is not at fault, since {} is normal.", main_check.title);
    finding.remedy = "Run it again, and try a newer CUDA toolkit.";
    findings.push_back(finding);
  }
}

void check_memory_bandwidth(const Card& card, Findings& findings) {
  for (const RateCheck& check : memory_checks(card)) {
    if (!is_low_without_throttling(check)) continue;
    Finding finding = low_rate_finding("memory_slow", card, check, lower(check.title));
    finding.cause =
        "A low memory clock, VRAM that overheats or retries transfers after errors, or another job on the card.";
    finding.remedy = "Remove any overclock, see `nvidia-smi -q -d CLOCK`, and run `gpubench memtest`.";
    finding.cost = cost_of_slow_memory(check.value() / check.expected);
    findings.push_back(with_busy_cause(card, finding));
  }
}

void check_cached_bandwidth(const Card& card, Findings& findings) {
  if (card.spec == nullptr) return;
  const double peak = card.spec->memory_gb_s * 1e9;
  const Result* cached = card.best([&card](const Result& result) {
    return kind_of(result) == MetricKind::memory_bandwidth && !is_representative(card, result);
  });
  if (cached == nullptr || cached->value <= peak) return;
  findings.push_back(
      {.code = "memory_cached",
       .severity = Severity::note,
       .device = card.gpu.id,
       .message = fmt::format("{} shows {}, but its VRAM gives {} at most. That result is ignored.", card.gpu.id,
                              format_quantity(cached->value.value_or(0), "B/s"), format_quantity(peak, "B/s")),
       .remedy = "Run `gpubench memory`, which uses arrays that are larger than the cache.",
       .cause = "The array fits in the L2 cache."});
}

bool is_wsl(const Machine& machine) {
  return lower(machine.kernel.value_or("")).find("microsoft") != std::string::npos;
}

void check_launch_latency(const Card& card, const std::string& method, Findings& findings) {
  const Result* launch = card.best([&method](const Result& result) {
    return kind_of(result) == MetricKind::launch && result.unit == "s" && text_of(result.params, "method") == method;
  });
  const double max_seconds = threshold("launch_slow_" + method + "_s");
  if (launch == nullptr || launch->value <= max_seconds) return;
  const double seconds = launch->value.value_or(0);
  Finding finding{
      .code = "launch_slow",
      .severity = Severity::warning,
      .device = card.gpu.id,
      .message = fmt::format("A kernel launch on {} takes {} ({}), where under {} is normal.", card.gpu.id,
                             format_quantity(seconds, "s"), method, format_quantity(max_seconds, "s")),
      .remedy = "Set the CPU governor to performance, and stop other load. On a rented machine, ask for another host.",
      .cause = "A slow, busy or oversold CPU, or a card that is shared through a hypervisor.",
      .cost = fmt::format("A step of 1,000 kernels takes at least {}. Large batches are not affected.",
                          format_quantity(1000 * seconds, "s")),
      .measured = seconds,
      .expected = max_seconds,
      .unit = "s"};
  if (is_wsl(card.report->machine)) {
    finding.severity = Severity::note;
    finding.remedy = "Native Linux launches faster.";
    finding.cause = "WSL sends each launch through Windows.";
  }
  findings.push_back(finding);
}

void check_has_reference(const Card& card, Findings& findings) {
  if (card.spec != nullptr) return;
  // An import already has one note for all of its unnamed GPUs.
  if (!card.gpu.name && card.report->mode == "import") return;
  const auto needs_reference = [](const Result& result) {
    return kind_of(result) == MetricKind::gemm || kind_of(result) == MetricKind::memory_bandwidth;
  };
  if (card.best(needs_reference) == nullptr) return;
  const std::string model = card.gpu.name ? card.model() : "no name";
  findings.push_back({.code = "no_reference",
                      .severity = Severity::note,
                      .device = card.gpu.id,
                      .message = fmt::format("There is no reference for {} ({}), so its GEMM and memory rates are "
                                             "compared only with other cards of the same model.",
                                             card.gpu.id, model),
                      .remedy = "Compare its report with that of another such card."});
}

}  // namespace

std::string cost_of_slow_gemm(const Card& card, double share) {
  if (share > 0.98) return "Nothing yet, in a run as short as this.";
  std::string text = fmt::format("Training and prompt processing run up to {} slower", format_percent(1 - share));
  if (card.report->machine.gpus.size() > 1) text += ", and in a multi-GPU job the other GPUs wait for it";
  return text + ".";
}

std::string cost_of_slow_memory(double share) {
  return fmt::format("Token generation, which is limited by memory bandwidth, runs about {} slower.",
                     format_percent(1 - share));
}

void check_rates(const Card& card, Findings& findings) {
  check_gemms(card, findings);
  check_memory_bandwidth(card, findings);
  check_cached_bandwidth(card, findings);
  check_launch_latency(card, "queued", findings);
  check_launch_latency(card, "round_trip", findings);
  check_has_reference(card, findings);
}

}  // namespace reports
