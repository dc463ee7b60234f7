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

constexpr const char* kSharedCause = "Another job was using the card.";
constexpr const char* kSharedRemedy = "Measure it again when it is idle.";

Finding slow(const char* code, const Card& card, const RateCheck& check, const char* what) {
  const std::string& unit = check.result->unit;
  return {.code = code,
          .severity = Severity::warning,
          .device = card.gpu.id,
          .message =
              fmt::format("{} reaches {} in {}, where {} is normal for the {}.", card.gpu.id,
                          format_quantity(check.value(), unit), what, format_quantity(check.usual, unit), card.model()),
          .measured = check.value(),
          .expected = check.usual,
          .unit = unit};
}

/// The clock that gave the result's value.
std::optional<double> clock_mhz(const Result& result) {
  if (const auto burst = number_of(result.details, "burst_sm_clock_mhz"); burst > 0.0) return burst;
  const auto& seen = result.telemetry;
  if (!seen || !seen->sm_clock_mhz || seen->sm_clock_mhz->median <= 0) return std::nullopt;
  return seen->sm_clock_mhz->median;
}

void judge_gemm(const Card& card, const RateCheck& check, Findings& findings) {
  const auto mhz = clock_mhz(*check.result);
  // As a share of the clock at which the data sheet gives the peak.
  std::optional<double> clock;
  if (mhz) clock = *mhz / card.spec->peak_mhz(text_of(check.result->params, "dtype"));
  // A lowered power limit excuses a low clock, and not a low rate at a high one.
  const bool slow_for_clock = clock && check.value() < std::min(check.peak, check.usual) * std::min(*clock, 1.0) *
                                                           std::min(threshold("gemm_slow_for_clock_share"),
                                                                    check.least / check.usual / card.power_share());
  if (!slow_for_clock && (!check.is_low() || was_held_back(*check.result))) return;
  Finding finding = slow("gemm_slow", card, check, check.title.c_str());
  finding.cost = cost_of_slow_gemm(card, check.value() / check.usual);
  if (clock)
    finding.message +=
        fmt::format(" At its {:.0f} MHz the dense peak is {}{}.", *mhz, format_quantity(check.peak * *clock, "FLOP/s"),
                    check.usual > check.peak * *clock ? "; such cards usually clock higher" : "");
  if (card.was_busy()) {
    finding.cause = kSharedCause;
    finding.remedy = kSharedRemedy;
  } else if (clock && check.value() / *clock >= check.least) {
    finding.cause = fmt::format(
        "Its clock is held below the {} MHz of boost, with no sign of heat: by a locked clock, or a limit in the "
        "firmware.",
        card.spec->boost_mhz);
    finding.remedy = "See `nvidia-smi -q -d CLOCK,PERFORMANCE`. `sudo nvidia-smi -rgc` frees a locked clock.";
  } else {
    finding.cause =
        fmt::format("{}Someone else's work on the card, an old cuBLAS, or a card that is not what its name says.",
                    clock ? "The clock does not explain it. " : "A low clock, which was not recorded. Or else: ");
    finding.remedy = "Run it again with the card idle. If it repeats, ask the seller or the host for another card.";
  }
  findings.push_back(finding);
}

/// A burst ends before a power limit takes hold, so a card that falls far behind after it shows only here.
void judge_sustained(const Card& card, const RateCheck& burst, Findings& findings) {
  const auto rate = number_of(burst.result->details, "sustained");
  const double share = threshold("soak_gemm_share");
  if (!rate || *rate >= burst.least * share || was_held_back(*burst.result)) return;
  findings.push_back(
      {"gemm_slow", Severity::warning, card.gpu.id,
       fmt::format("{} reaches {} in a burst of {}, and sustains only {}, where {} is normal for the {}.", card.gpu.id,
                   format_quantity(burst.value(), "FLOP/s"), burst.title, format_quantity(*rate, "FLOP/s"),
                   format_quantity(burst.usual * share, "FLOP/s"), card.model()),
       card.was_busy() ? kSharedRemedy : "Run `gpubench soak`, and see `nvidia-smi -q -d POWER,PERFORMANCE` meanwhile.",
       card.was_busy() ? kSharedCause : "Its clock falls under load with no sign of heat, so power holds it back.",
       cost_of_slow_gemm(card, *rate / (burst.usual * share)), rate, burst.usual * share, "FLOP/s"});
}

void judge_gemms(const Card& card, Findings& findings) {
  const std::vector<RateCheck> checks = gemm_checks(card);
  if (checks.empty()) return;
  // Accumulating in 16 bits doubles some cards' peak, and a boost adds a little.
  constexpr double kMaxShareOfPeak = 2.5;
  for (const RateCheck& check : checks) {
    if (check.value() <= kMaxShareOfPeak * check.peak) continue;
    findings.push_back({"gemm_implausible", Severity::note, card.gpu.id,
                        fmt::format("{} shows {} in {}, which the {} cannot reach: its dense peak is {}.", card.gpu.id,
                                    format_quantity(check.value(), "FLOP/s"), check.title, card.model(),
                                    format_quantity(check.peak, "FLOP/s")),
                        "Run `gpubench gemm` on the machine.", "A wrong unit, or a wrong name for the card."});
  }
  judge_gemm(card, checks.front(), findings);
  if (checks.front().is_low()) return;
  judge_sustained(card, checks.front(), findings);
  for (const RateCheck& check : checks) {
    if (!check.is_low() || was_held_back(*check.result)) continue;
    Finding finding = slow("gemm_slow", card, check, check.title.c_str());
    finding.severity = Severity::note;
    finding.cause =
        fmt::format("The library or a passing load, and not the card, as {} is normal.", checks.front().title);
    finding.remedy = "Run it again, and try a newer CUDA toolkit.";
    findings.push_back(finding);
  }
}

void judge_memory(const Card& card, Findings& findings) {
  for (const RateCheck& check : memory_checks(card)) {
    if (!check.is_low() || was_held_back(*check.result)) continue;
    Finding finding = slow("memory_slow", card, check, lower(check.title).c_str());
    finding.cause = card.was_busy() ? kSharedCause
                                    : "A low memory clock, memory that overheats or repeats transfers after errors, or "
                                      "someone else's work on the card.";
    finding.remedy = card.was_busy()
                         ? kSharedRemedy
                         : "Remove any overclock, see `nvidia-smi -q -d CLOCK`, and run `gpubench memtest`.";
    finding.cost = cost_of_slow_memory(check.value() / check.usual);
    findings.push_back(finding);
  }
  const Result* cached = card.best(
      [&card](const Result& r) { return kind_of(r) == MetricKind::memory_bandwidth && !is_representative(card, r); });
  if (cached == nullptr || card.spec == nullptr || cached->value <= card.spec->memory_gb_s * 1e9) return;
  findings.push_back({"memory_cached", Severity::note, card.gpu.id,
                      fmt::format("{} shows {} on memory that gives {} at most. That figure is not judged.",
                                  card.gpu.id, format_quantity(cached->value.value_or(0), "B/s"),
                                  format_quantity(card.spec->memory_gb_s * 1e9, "B/s")),
                      "Run `gpubench memory`, which sizes its arrays past the cache.",
                      "The array fits in the L2 cache."});
}

void judge_launches(const Card& card, Findings& findings) {
  // Windows schedules the card, and makes every launch slow.
  const bool wsl = lower(card.report->machine.kernel.value_or("")).find("microsoft") != std::string::npos;
  for (const std::string method : {"queued", "round_trip"}) {
    const Result* result = card.best([&](const Result& r) {
      return kind_of(r) == MetricKind::launch && r.unit == "s" && text_of(r.params, "method") == method;
    });
    const double most = threshold("launch_slow_" + method + "_s");
    if (result == nullptr || result->value <= most) continue;
    const double seconds = result->value.value_or(0);
    findings.push_back(
        {"launch_slow", wsl ? Severity::note : Severity::warning, card.gpu.id,
         fmt::format("A kernel launch on {} takes {} ({}), where under {} is normal.", card.gpu.id,
                     format_quantity(seconds, "s"), method, format_quantity(most, "s")),
         wsl ? "Native Linux launches faster."
             : "Set the CPU governor to performance, and stop other load. On a rented machine, ask for another host.",
         wsl ? "WSL sends each launch through Windows."
             : "A slow, busy or oversold CPU, or a card that is shared through a hypervisor.",
         fmt::format("A step of 1,000 kernels takes {} at least. Large batches lose nothing.",
                     format_quantity(1000 * seconds, "s")),
         seconds, most, "s"});
  }
}

}  // namespace

std::string cost_of_slow_gemm(const Card& card, double share) {
  if (share > 0.98) return "Nothing yet, in a run as short as this.";
  return fmt::format(
      "Training and prompts run up to {} slower{}.", format_percent(1 - share),
      card.report->machine.gpus.size() > 1 ? ", and in a job on several cards the others wait for it" : "");
}

std::string cost_of_slow_memory(double share) {
  return fmt::format("Generating tokens, which memory limits, runs about {} slower.", format_percent(1 - share));
}

void judge_rates(const Card& card, Findings& findings) {
  judge_gemms(card, findings);
  judge_memory(card, findings);
  judge_launches(card, findings);
  // An import says once that its cards have no names.
  if (card.spec != nullptr || (!card.gpu.name && card.report->mode == "import") || card.best([](const Result& r) {
        return kind_of(r) == MetricKind::gemm || kind_of(r) == MetricKind::memory_bandwidth;
      }) == nullptr)
    return;
  findings.push_back(
      {"no_reference", Severity::note, card.gpu.id,
       fmt::format(
           "There is no reference for {} ({}), so its GEMM and memory rates are held only against cards like it.",
           card.gpu.id, card.gpu.name ? card.model() : "no name"),
       "Compare its report with that of another such card."});
}

}  // namespace reports
