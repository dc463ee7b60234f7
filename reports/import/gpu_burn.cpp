#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "reports/import/scan.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr const char* kTool = "gpu-burn";
constexpr size_t kMaxPoints = 720;
constexpr size_t kMaxGpus = 256;

/// What the log says about one card.
struct CardLog {
  /// By the progress of the run, in percent.
  std::map<double, SoakPoint> points;
  double errors = 0;
  bool died = false;
  bool faulty = false;
};

struct Log {
  /// By GPU index.
  std::map<double, CardLog> cards;
  Params params{{"load", "gpu-burn"}};
  double percent = 0;
  std::optional<double> stated_seconds;
  /// The time of each summary line, by the progress in percent.
  std::map<double, double> timestamps;
  bool ended = false;
};

/// Splits the text between `mark` and `end` into one piece for each card. A missing temperature is printed as "--".
std::vector<std::string> pieces_of(std::string_view line, std::string_view mark, std::string_view end) {
  constexpr std::string_view kSeparator = " - ";
  std::string_view rest = text_after(line, mark);
  rest = rest.substr(0, rest.find(end));
  std::vector<std::string> pieces;
  while (contains(rest, kSeparator) && pieces.size() < kMaxGpus) {
    pieces.emplace_back(rest.substr(0, rest.find(kSeparator)));
    rest = text_after(rest, kSeparator);
  }
  pieces.emplace_back(rest);
  return pieces;
}

std::optional<double> temperature_of(const std::vector<std::string>& temperatures, size_t card) {
  if (card >= temperatures.size() || !contains(temperatures[card], "C")) return std::nullopt;
  return leading_number(temperatures[card]);
}

/// "50.0% proc'd: 90 (52000 Gflop/s) - 88 (51000 Gflop/s) errors: 0 - 0 temps: 66 C - 70 C".
void read_progress_line(const std::string& line, Log& log, const Collector& collector) {
  const double percent = leading_number(line).value_or(0);
  if (percent < log.percent) collector.fail("contains several runs of gpu-burn. Put each in a file of its own.");
  log.percent = percent;
  const std::vector<std::string> rates = pieces_of(line, "proc'd:", "errors:");
  const std::vector<std::string> errors = pieces_of(line, "errors:", "temps:");
  const std::vector<std::string> temperatures = pieces_of(line, "temps:", "\n");
  for (size_t i = 0; i < std::min(rates.size(), errors.size()); ++i) {
    CardLog& card = log.cards[static_cast<double>(i)];
    card.errors = std::max(card.errors, leading_number(errors[i]).value_or(0));
    if (contains(errors[i], "DIED")) card.died = true;
    const double rate = number_after(rates[i], "(").value_or(0) * 1e9;
    if (is_plausible(rate) && percent >= 0 && percent <= 200)
      card.points[percent] = {.rate = rate, .temperature_c = temperature_of(temperatures, i)};
  }
}

/// "Summary at: Sat Sep 25 17:10:59 UTC 2021". The year is ignored, because only differences are used.
void read_summary_line(const std::string& line, Log& log) {
  const std::string date = trim(text_after(line, "Summary at:"));
  std::tm parts{};
  parts.tm_year = 100;
  if (strptime(date.c_str(), "%a %b %d %T", &parts) == nullptr) return;
  log.timestamps.try_emplace(log.percent, static_cast<double>(timegm(&parts)));
}

/// "GPU 0: NAME (UUID: ...)" at the start of the log, or "GPU 0: OK" or "GPU 0: FAULTY" at its end.
void read_card_line(const std::string& line, Log& log, Collector& collector) {
  const auto index = number_after(line, "GPU ");
  if (!index) return;
  const std::string_view text = text_after(line, ": ");
  if (contains(text, "(UUID")) {
    collector.gpu(*index, trim(text.substr(0, text.find("(UUID"))));
    const std::string_view uuid = text_after(text, "UUID: ");
    collector.card(*index).uuid = uuid.substr(0, uuid.find(')'));
  }
  if (text == "OK" || text == "FAULTY") log.cards[*index].faulty = text == "FAULTY";
}

void read_settings(const std::string& line, Log& log) {
  if (line.starts_with("Burning for")) log.stated_seconds = number_after(line, "for");
  if (contains(line, "using DOUBLES") || contains(line, "using FLOATS"))
    log.params["dtype"] = contains(line, "DOUBLES") ? "fp64" : "fp32";
  if (contains(line, "using Tensor Cores")) log.params["tensor_cores"] = true;
}

Log read_log(const Lines& lines, Collector& collector) {
  Log log;
  for (const std::string& line : lines) {
    if (line.starts_with("GPU ")) read_card_line(line, log, collector);
    if (contains(line, "proc'd:")) read_progress_line(line, log, collector);
    if (contains(line, "Summary at:")) read_summary_line(line, log);
    read_settings(line, log);
    if (line.starts_with("Tested ") && contains(line, "GPUs")) log.ended = true;
  }
  return log;
}

/// The stated length of the run, or else one extrapolated from the first and the last timestamp.
std::optional<double> duration_of(const Log& log) {
  std::optional<double> seconds = log.stated_seconds;
  if (!seconds && log.timestamps.size() > 1) {
    const auto [first_percent, first_time] = *log.timestamps.begin();
    const auto [last_percent, last_time] = *log.timestamps.rbegin();
    seconds = 100 * (last_time - first_time) / (last_percent - first_percent);
  }
  if (seconds <= 0.0 || seconds > 1e8) return std::nullopt;
  return seconds;
}

/// `card` must have points. A long run is thinned out to at most kMaxPoints.
Timeline timeline_of(const std::string& device, const CardLog& card, double seconds) {
  const std::optional<double> first_rate = card.points.begin()->second.rate;
  const bool started_slowly = first_rate < card.points.rbegin()->second.rate;
  const size_t stride = card.points.size() / kMaxPoints + 1;
  Timeline timeline{device};
  size_t seen = 0;
  for (const auto& [percent, point] : card.points) {
    // The first rate includes the startup time, and is repeated until the card finishes its next batch.
    const bool is_startup = started_slowly && timeline.points.empty() && point.rate == first_rate;
    if (is_startup) continue;
    if (seen % stride == 0) {
      timeline.points.push_back(point);
      timeline.points.back().t_s = percent / 100 * seconds;
    }
    ++seen;
  }
  return timeline;
}

void add_rates(Result result, const CardLog& card, std::optional<double> seconds, Collector& collector) {
  const Timeline timeline = timeline_of(result.device, card, seconds.value_or(1));
  result.verified = true;
  const SoakSummary summary = summary_of(timeline).value_or(SoakSummary{});
  for (const double rate : summary.sustained_rates) collector.add(kTool, result, rate);
  std::vector<Timeline>& soaks = collector.report.soaks;
  if (seconds && std::ranges::count(soaks, result.device, &Timeline::device) == 0) soaks.push_back(timeline);
}

void add_card(double index, const CardLog& card, const Log& log, Collector& collector) {
  Result result{.benchmark = "soak", .device = collector.gpu(index), .params = log.params, .unit = "FLOP/s"};
  if (card.errors > 0) {
    result.verified = false;
    collector.add_failure(kTool, result, Status::failed, fmt::format("gpu-burn counted {:.0f} errors", card.errors));
  } else if (card.faulty) {
    result.verified = false;
    collector.add_failure(kTool, result, Status::failed, "gpu-burn calls it faulty");
  } else if (card.died) {
    collector.add_failure(kTool, result, Status::crashed, "its gpu-burn process died");
  } else if (card.points.empty()) {
    // gpu-burn prints OK even for a card on which nothing ran.
    collector.add_failure(kTool, result, Status::skipped, "gpu-burn finished no work on it");
  } else {
    add_rates(result, card, duration_of(log), collector);
  }
}

}  // namespace

void read_gpu_burn(const Lines& lines, Collector& collector) {
  const Log log = read_log(lines, collector);
  for (const auto& [index, card] : log.cards) add_card(index, card, log, collector);
  if (!log.cards.empty() && !log.ended) collector.mark_incomplete();
}

}  // namespace reports
