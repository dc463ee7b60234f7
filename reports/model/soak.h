#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What a soak records on each card, and what follows from it.
namespace reports {

struct SoakPoint {
  /// The end of the stretch that it covers, on a clock that all cards share.
  double t_s = 0;
  /// FLOP/s while working. Nothing while the card rests.
  std::optional<double> rate;
  std::optional<double> sm_clock_mhz;
  std::optional<double> temperature_c;
  std::optional<double> power_w;
  std::optional<double> fan_percent;
  std::vector<std::string> throttle_reasons;
};

/// How far each counter rose. Unknown for a card that does not keep it.
struct ErrorCounts {
  std::optional<int64_t> ecc_corrected;
  std::optional<int64_t> ecc_uncorrected;
  std::optional<int64_t> pcie_replays;
};

struct Timeline {
  std::string device;
  bool burst = false;
  /// From here on the cards rest in turn. Nothing if they never do.
  std::optional<double> together_until_s;
  std::optional<double> temperature_limit_c;
  ErrorCounts errors;
  std::vector<SoakPoint> points;
};

/// Of the time in which all cards worked.
struct SoakSummary {
  double seconds = 0;
  /// The median of the first minute, or of the first third if that is shorter.
  double first_rate = 0;
  /// The last quarter, and its median.
  std::vector<double> sustained_rates;
  double sustained_rate = 0;
  /// From its first work to the first thermal limit.
  std::optional<double> throttle_s;
  std::optional<double> fan_while_throttled;
  std::optional<double> hottest_c;
  /// The higher of the first and the sustained draw.
  std::optional<double> power_w;

  double slowdown() const { return 1 - sustained_rate / first_rate; }
};

/// Nothing if the card did no work.
std::optional<SoakSummary> summary_of(const Timeline& timeline);

/// What one card gained while another rested.
struct Heating {
  std::string source;
  std::string victim;
  double cooler_c = 0;
  double faster_share = 0;
};

/// Only the gains that stand out from the noise.
std::vector<Heating> heatings_of(const std::vector<Timeline>& timelines);

bool is_thermal(const std::string& throttle_reason);

}  // namespace reports
