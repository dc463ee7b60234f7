#include "planner/search/speed_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "planner/workload/targets.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::Finding;
using reports::format_duration;
using reports::Severity;

/// --deadline takes no more than a year.
constexpr double kLongestDeadline = 365 * 86400;

/// One of the user's targets on one machine.
struct TargetResult {
  /// 1 or more meets it.
  double attainment = 0;
  /// The factor by which the machine may be slower than predicted.
  double error = 1;
  std::string comparison;
  /// The flag with a value that the machine reaches.
  std::string reachable;
};

/// Two significant digits, or all digits before the point.
std::string flag_value(double value, bool rounds_up) {
  const int decimals = std::max(0, 1 - static_cast<int>(std::floor(std::log10(value))));
  const double scale = std::pow(10.0, decimals);
  const double steps = rounds_up ? std::floor(value * scale) + 1 : std::ceil(value * scale) - 1;
  return fmt::format("{:.{}f}", steps / scale, decimals);
}

std::string duration_flag(const char* flag, double seconds) {
  if (seconds < 3600) return fmt::format("{} {}s", flag, flag_value(seconds, true));
  if (seconds < 100 * 3600) return fmt::format("{} {}h", flag, flag_value(seconds / 3600, true));
  return fmt::format("{} {}d", flag, flag_value(seconds / 86400, true));
}

std::string tokens_flag(double tokens) {
  if (tokens >= 1e6) return fmt::format("--tokens {}M", flag_value(tokens / 1e6, false));
  return "--tokens " + flag_value(std::max(tokens, 2.0), false);
}

std::vector<TargetResult> results_of(const Workload& workload, const Estimate& estimate) {
  const Targets& targets = workload.targets;
  const double throughput = estimate.throughput().value_or(0);
  const double error = throughput / estimate.range.low;
  std::vector<TargetResult> results;
  if (const auto speed = estimate.user_speed(); speed && targets.user_speed) {
    results.push_back({*speed / *targets.user_speed, error,
                       fmt::format("each user gets about {} tokens/s, and the target is {}",
                                   reports::format_short(*speed, 1), reports::format_short(*targets.user_speed)),
                       "--tokens-per-second " + flag_value(*speed, false)});
  }
  if (targets.first_token_s && estimate.latency) {
    const double wait = estimate.latency->first_token_s;
    results.push_back({*targets.first_token_s / wait, estimate.latency->prefill_spread,
                       fmt::format("the first token takes about {}{}, and the target is {}", format_duration(wait),
                                   workload.prompt == 0 ? " if the prompt fills the context (--prompt)" : "",
                                   format_duration(*targets.first_token_s)),
                       duration_flag("--ttft", wait)});
  }
  if (const auto job_s = job_seconds(workload, throughput); job_s && targets.deadline_s) {
    const double share = *targets.deadline_s / *job_s;
    std::string reachable = duration_flag("--deadline", *job_s);
    if (*job_s > kLongestDeadline) reachable = tokens_flag(share * *targets.job_tokens);
    results.push_back({share, error,
                       fmt::format("the job takes about {}, and the deadline is in {}", format_duration(*job_s),
                                   format_duration(*targets.deadline_s)),
                       reachable});
  }
  return results;
}

std::vector<std::string> of_missed(const std::vector<TargetResult>& results, std::string TargetResult::* text) {
  std::vector<std::string> texts;
  for (const TargetResult& result : results) {
    if (result.attainment < 1) texts.push_back(result.*text);
  }
  return texts;
}

void check_targets(const Workload& workload, const Estimate& estimate, std::vector<Finding>& findings) {
  const std::vector<TargetResult> results = results_of(workload, estimate);
  if (const auto missed = of_missed(results, &TargetResult::comparison); !missed.empty()) {
    findings.push_back(
        {.code = "target_missed",
         .severity = Severity::error,
         .message = fmt::format("Too slow: {}.", reports::join(missed, "; ")),
         .remedy = fmt::format("Choose faster cards, or accept {}.", reachable_targets(workload, estimate))});
    return;
  }
  const auto is_close = [](const TargetResult& result) { return result.attainment < result.error; };
  if (std::ranges::none_of(results, is_close)) return;
  findings.push_back({.code = "target_close",
                      .severity = Severity::note,
                      .message = "The target is met by less than the estimate's error.",
                      .remedy = "Try it on a rented card before you buy, or set a harder target for a margin."});
}

Finding below_reading_speed(const Workload& workload, const Estimate& estimate) {
  return {
      .code = "below_reading_speed",
      .severity = Severity::warning,
      .message = fmt::format("{} about {} tokens/s, and people read at {:g}.",
                             workload.users > 1 ? "Each user gets" : "Text appears at",
                             reports::format_short(estimate.user_speed().value_or(0), 1), constants().reading_speed),
      .remedy = "A smaller model, fewer bits a weight or a mixture of experts is faster."};
}

}  // namespace

std::vector<Finding> check_speed(const Workload& workload, const Estimate& estimate) {
  std::vector<Finding> findings;
  if (estimate.fit.fits == false) return findings;
  if (estimate.prediction) {
    check_targets(workload, estimate, findings);
  } else if (workload.targets.any()) {
    findings.push_back({.code = "unknown",
                        .severity = Severity::warning,
                        .message = "Unknown, because the cards' speed is: whether the target is met.",
                        .remedy = "Name a card of the catalog, or measure these with gpubench."});
  }
  if (!workload.targets.user_speed && estimate.is_below_reading_speed())
    findings.push_back(below_reading_speed(workload, estimate));
  return findings;
}

bool meets_targets(const Workload& workload, const Estimate& estimate) {
  if (!workload.targets.any()) return true;
  return estimate.prediction && attainment(workload, estimate.prediction->throughput(), estimate.latency) >= 1;
}

std::string reachable_targets(const Workload& workload, const Estimate& estimate) {
  return reports::join(of_missed(results_of(workload, estimate), &TargetResult::reachable), " ");
}

}  // namespace planner
