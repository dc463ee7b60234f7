#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "bench/benchmarks/soak/gpu_checked_load.h"
#include "bench/benchmarks/soak/options.h"
#include "bench/benchmarks/soak/soak_plan.h"
#include "bench/cuda/card.h"
#include "bench/cuda/telemetry.h"
#include "bench/system/awake_clock.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "reports/support/files.h"
#include "reports/support/thresholds.h"

namespace bench::gpu {
namespace {

using reports::Finding;
using reports::Severity;

// The temperature is read once a batch.
constexpr double kBatchSeconds = 0.1;
// Keeps the report small, however long the soak.
constexpr double kMaxPoints = 720;
constexpr double kJournalSeconds = 10;

/// Nothing if the card does not say where it must protect itself.
std::optional<double> own_limit(const Card& card) {
  const auto slowdown = card.slowdown_temperature_c();
  if (!slowdown) return std::nullopt;
  return std::min<double>(reports::threshold("soak_limit_c"), *slowdown);
}

class Soak {
 public:
  Soak(const Job& job, Card& card, const Precision& precision, const Shape& shape)
      : job_(job),
        card_(card),
        plan_{soak_options(job.settings).seconds, soak_options(job.settings).burst, job.cards},
        errors_at_start_(card.errors()),
        own_limit_c_(own_limit(card)),
        limit_c_(soak_options(job.settings)
                     .max_temperature_c.value_or(own_limit_c_.value_or(reports::threshold("soak_fallback_limit_c")))) {
    timeline_ = {card.facts().id, plan_.burst, plan_.rest_seconds() > 0 ? std::optional(plan_.seconds) : std::nullopt,
                 limit_c_};
    note_in_journal("the first product");
    if (const GpuReading reading = card.read_now(); reading.temperature_c) {
      guard_temperature(reading);
    } else {
      send({.finding =
                Finding{"no_temperature", Severity::note, timeline_.device,
                        timeline_.device + " gives no temperature, so only its own protection limits its heat.", ""}});
    }
    load_.emplace(card, precision, shape);
  }

  Measurement run() {
    const double start = now();
    const double rest_start = plan_.rest_start(job_.place);
    // Starting CUDA must not eat a short soak. Rests keep to the clock that all cards share.
    const double end = plan_.rest_seconds() > 0 ? plan_.total_seconds() : start + plan_.seconds;
    const double interval =
        std::clamp(plan_.seconds / 20, kBatchSeconds, std::max(1.0, plan_.total_seconds() / kMaxPoints));
    clock_.begin();
    for (double last_point = start; now() < end || timeline_.points.empty(); heartbeat()) {
      const double t_s = now();
      const bool resting = t_s >= rest_start && t_s < rest_start + plan_.rest_seconds();
      // A point covers work or rest, and never both.
      if (!readings_.empty() && resting != (done_.seconds == 0)) last_point = add_point();
      if (const std::string stage = plan_.stage_at(t_s); stage != stage_ || t_s >= next_note_) note_in_journal(stage);
      resting ? rest() : plan_.burst ? burst(plan_.burst_seconds(t_s)) : work(kBatchSeconds);
      clock_.turn();
      if (now() - last_point >= interval) last_point = add_point();
    }
    return measurement();
  }

 private:
  /// A card that is suspended is not soaking.
  double now() const { return machine_clock() - job_.clock_start - clock_.suspended_seconds(); }

  void work(double seconds) {
    load_->start(seconds);
    read_sensors();
    const Timed batch = load_->finish();
    done_ = {done_.seconds + batch.seconds, done_.work + batch.work};
  }

  void rest() {
    sleep_seconds(kBatchSeconds);
    read_sensors();
  }

  /// Every card wakes on the same tick of the machine's clock, so they need no word with each other.
  void burst(double seconds) {
    sleep_seconds(2 * seconds - std::fmod(now(), 2 * seconds));
    const double end = now() + seconds;
    do {
      work(std::min(kBatchSeconds, end - now()));
    } while (end - now() > seconds / 5);
  }

  void read_sensors() {
    readings_.push_back(card_.read_now());
    guard_temperature(readings_.back());
  }

  void guard_temperature(const GpuReading& reading) {
    const double celsius = reading.temperature_c.value_or(0);
    if (!reading.temperature_c || celsius < limit_c_) return;
    const std::string& id = timeline_.device;
    // A limit that the user set low, or that only stands in for the card's own, is no fault of the card's.
    const bool unsafe = celsius >= own_limit_c_.value_or(reports::threshold("soak_limit_c"));
    if (!readings_.empty()) add_point();
    send({.finding = Finding{"temperature_limit", unsafe ? Severity::error : Severity::warning, id,
                             fmt::format("{} reached {:.0f} C after {:.0f} s, where the limit is {:.0f} C. The soak "
                                         "was stopped on every card.",
                                         id, celsius, now(), limit_c_),
                             unsafe ? "Do not load it again until its fans turn and air reaches it."
                                    : "Improve its cooling, or raise --max-temp.",
                             unsafe ? "Its cooling has failed." : "", "", celsius, limit_c_, "C"},
          .incomplete = true,
          .stop_all = true});
    throw kernels::Unavailable("it reached the temperature limit");
  }

  /// Sends the stretch since the last point, so that it outlives a crash. Returns its time.
  double add_point() {
    const reports::Telemetry seen = summarize(readings_);
    const auto middle = [](const std::optional<reports::Spread>& spread) {
      return spread ? std::optional(std::round(spread->median)) : std::nullopt;
    };
    const double t_s = now();
    timeline_.points.push_back(
        {std::round(t_s * 100) / 100,
         done_.seconds > 0 ? std::optional(rounded(done_.work / done_.seconds)) : std::nullopt,
         middle(seen.sm_clock_mhz), seen.temperature_c ? std::optional(seen.temperature_c->max) : std::nullopt,
         middle(seen.power_w), card_.fan_percent(), seen.throttle_reasons.value_or(std::vector<std::string>())});
    if (done_.seconds > 0) {
      GpuReading& kept = kept_readings_.emplace_back(readings_.back());
      for (const GpuReading& reading : readings_) {
        if (kept.clock_reasons) *kept.clock_reasons |= reasons_of(reading);
      }
    }
    readings_.clear();
    done_ = {};
    send({.soak = reports::Timeline{timeline_.device,
                                    timeline_.burst,
                                    timeline_.together_until_s,
                                    limit_c_,
                                    card_.errors(errors_at_start_),
                                    {timeline_.points.back()}}});
    return t_s;
  }

  /// On the disk before the stage begins, because the stage may cut the power.
  void note_in_journal(const std::string& stage) {
    stage_ = stage;
    next_note_ = now() + kJournalSeconds;
    const auto watts = timeline_.points.empty() ? std::nullopt : timeline_.points.back().power_w;
    if (job_.has_journal &&
        reports::write_all(kDataFd,
                           fmt::format("{}, at {:.0f} s or a little later{}\n", stage, now(),
                                       watts ? fmt::format(", with {} at {:.0f} W", timeline_.device, *watts) : "")))
      fdatasync(kDataFd);
  }

  Measurement measurement() const {
    const auto summary = reports::summary_of(timeline_);
    if (!summary) throw kernels::Unavailable("it started too late to work together with the others");
    Measurement result{summary->sustained_rates,
                       summarize(kept_readings_),
                       {{"products_checked", load_->products()},
                        {"first_rate", summary->first_rate},
                        {"sustained_share", rounded(1 - summary->slowdown())}}};
    if (summary->throttle_s) result.details["time_to_throttle_s"] = std::round(*summary->throttle_s);
    if (summary->power_w) result.details["power_w"] = *summary->power_w;
    // A wrong product would have thrown.
    result.verify(load_->products() > 1, "no product ran");
    return result;
  }

  const Job& job_;
  Card& card_;
  SoakPlan plan_;
  reports::ErrorCounts errors_at_start_;
  std::optional<double> own_limit_c_;
  double limit_c_;
  /// A turn in bursts lasts up to 3 s.
  AwakeClock clock_{10};
  std::optional<CheckedLoad> load_;
  reports::Timeline timeline_;
  /// Since the last point.
  std::vector<GpuReading> readings_;
  Timed done_;
  /// One for each point.
  std::vector<GpuReading> kept_readings_;
  std::string stage_;
  double next_note_ = 0;
};

}  // namespace

void soak(const Job& job) {
  Card card(job);
  const Precision precision = training_precision(card);
  const Shape shape = square_that_fits(card, precision, 1);
  reports::Params params = gemm_params(precision.name, shape);
  params["load"] = soak_options(job.settings).burst ? "burst" : "steady";
  run_cases(job, {{params, [&] { return Soak(job, card, precision, shape).run(); }}});
}

}  // namespace bench::gpu
