#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <set>

#include "reports/diagnosis/readings.h"
#include "reports/import/scan.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr const char* kGpuBurn = "gpu-burn";
constexpr size_t kMaxPoints = 720;
constexpr size_t kMaxGpusInLine = 256;

/// What the log says about one card.
struct CardLog {
  /// By the progress of the run, in percent.
  std::map<double, SoakPoint> points;
  double errors = 0;
  /// The count that is printed beside DIED, which is garbage if the process never started.
  double errors_when_dead = 0;
  /// Its count of products, the progress at which that last rose, and the longest wait for a rise, in percent.
  double products = 0;
  double last_progress = 0;
  double longest_wait = 0;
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
  /// The messages of processes that failed. They do not name the card.
  std::set<std::string> errors;
  bool started = false;
  bool ended = false;
  bool has_several_runs = false;
};

/// Splits the text between `mark` and `end` into one piece for each card. A missing temperature is printed as "--".
std::vector<std::string> pieces_of(std::string_view line, std::string_view mark, std::string_view end) {
  constexpr std::string_view kSeparator = " - ";
  std::string_view rest = text_after(line, mark);
  rest = rest.substr(0, rest.find(end));
  std::vector<std::string> pieces;
  while (contains(rest, kSeparator) && pieces.size() < kMaxGpusInLine) {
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

/// "12 (WARNING!)". A count that has overflowed is negative.
void read_error_count(const std::string& piece, CardLog& card) {
  const double count = leading_number(piece).value_or(0);
  if (contains(piece, "DIED")) {
    card.died = true;
    card.errors_when_dead = std::max(card.errors_when_dead, count);
    return;
  }
  card.errors = std::max(card.errors, std::abs(count));
  if (contains(piece, "WARNING")) card.faulty = true;
}

void read_product_count(const std::string& piece, double percent, CardLog& card) {
  const double products = leading_number(piece).value_or(0);
  if (products <= card.products) return;
  card.products = products;
  card.longest_wait = std::max(card.longest_wait, percent - card.last_progress);
  card.last_progress = percent;
}

/// "50.0% proc'd: 90 (52000 Gflop/s) - 88 (51000 Gflop/s) errors: 0 - 0 temps: 66 C - 70 C".
void read_progress_line(const std::string& line, Log& log) {
  const double percent = leading_number(line).value_or(0);
  if (percent < log.percent) log.has_several_runs = true;
  log.percent = percent;
  const std::vector<std::string> rates = pieces_of(line, "proc'd:", "errors:");
  // No space follows "(WARNING!)" or "(DIED!)".
  const std::vector<std::string> errors = pieces_of(replace_all(line, "!)-", "!) -"), "errors:", "temps:");
  const std::vector<std::string> temperatures = pieces_of(line, "temps:", "\n");
  for (size_t i = 0; i < std::min(rates.size(), errors.size()); ++i) {
    CardLog& card = log.cards[static_cast<double>(i)];
    read_error_count(errors[i], card);
    read_product_count(rates[i], percent, card);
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
  if (text == "OK") log.cards.try_emplace(*index);
}

/// These count wherever they are in a line.
void read_failure(const std::string& line, Log& log) {
  constexpr size_t kMaxErrors = 8;
  if (const size_t end = line.find(": FAULTY"); end != std::string::npos) {
    const size_t start = std::min(line.rfind("GPU ", end), end);
    if (const auto index = number_after(line.substr(start), "GPU ")) log.cards[*index].faulty = true;
  }
  std::string error = message_from(line, {"Couldn't init a GPU test", "Couldn't init CUDA", "Failure during compute"});
  if (error.empty() && contains(line, "(gpu_burn-drv.cpp:")) error = message_from(line, {"Error"});
  if (error.empty() && log.started && !log.ended) error = message_from(line, {"No CUDA devices", "what():"});
  if (!error.empty() && log.errors.size() < kMaxErrors) log.errors.insert(error);
}

void read_settings(const std::string& line, Log& log) {
  if (contains(line, "Burning for") || contains(line, "Using compare file")) log.started = true;
  if (line.starts_with("Burning for")) log.stated_seconds = number_after(line, "for");
  if (contains(line, "using DOUBLES") || contains(line, "using FLOATS"))
    log.params["dtype"] = contains(line, "DOUBLES") ? "fp64" : "fp32";
  if (contains(line, "using Tensor Cores")) log.params["tensor_cores"] = true;
}

Log read_log(const Lines& lines, Collector& collector) {
  Log log;
  for (const std::string& line : lines) {
    if (line.starts_with("GPU ")) read_card_line(line, log, collector);
    if (contains(line, "proc'd:")) read_progress_line(line, log);
    if (contains(line, "Summary at:")) read_summary_line(line, log);
    read_settings(line, log);
    read_failure(line, log);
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
  // Without times there is no timeline to carry the temperatures.
  if (!seconds) result.telemetry = telemetry_of(timeline);
  const SoakSummary summary = summary_of(timeline).value_or(SoakSummary{});
  collector.add(kGpuBurn, result, summary.sustained_rates);
  std::vector<Timeline>& soaks = collector.report.soaks;
  if (seconds && std::ranges::count(soaks, result.device, &Timeline::device) == 0) soaks.push_back(timeline);
}

double error_count(const CardLog& card, const Log& log) {
  const bool never_started = card.points.empty() && !log.errors.empty();
  if (never_started) return card.errors;
  return std::max(card.errors, card.errors_when_dead);
}

bool gave_wrong_data(const CardLog& card, const Log& log) { return card.faulty || error_count(card, log) > 0; }

bool has_stopped(const CardLog& card) { return card.died || card.points.empty(); }

/// gpu-burn calls a card OK that hung halfway. The limits are estimates: a card reports once for each batch.
bool has_stalled(const CardLog& card, const Log& log) {
  constexpr double kLeastWaitPercent = 15;
  const double wait = log.percent - card.last_progress;
  return wait > std::max(kLeastWaitPercent, 3 * card.longest_wait);
}

Result soak_on(const std::string& device, const Log& log) {
  return {.benchmark = "soak", .device = device, .params = log.params, .unit = "FLOP/s"};
}

void add_errors(const Result& result, const Log& log, Collector& collector) {
  for (const std::string& error : log.errors) collector.add_error(kGpuBurn, result, error);
}

void add_card(double index, const CardLog& card, const Log& log, Collector& collector) {
  const Result result = soak_on(collector.gpu(index), log);
  if (const double errors = error_count(card, log); errors > 0) {
    collector.add_wrong_data(kGpuBurn, result, fmt::format("gpu-burn counted {:.0f} errors", errors));
  } else if (card.faulty) {
    collector.add_wrong_data(kGpuBurn, result, "gpu-burn calls it faulty");
  } else if (has_stopped(card) && !log.errors.empty()) {
    add_errors(result, log, collector);
  } else if (card.died) {
    collector.add_failure(kGpuBurn, result, Status::crashed, "its gpu-burn process died");
  } else if (card.points.empty()) {
    // gpu-burn prints OK even for a card on which nothing ran.
    collector.add_failure(kGpuBurn, result, Status::skipped, "gpu-burn finished no work on it");
  } else if (has_stalled(card, log)) {
    collector.add_failure(kGpuBurn, result, Status::failed,
                          fmt::format("it finished no work after {:.0f}% of gpu-burn's run", card.last_progress));
  } else {
    add_rates(result, card, duration_of(log), collector);
  }
}

/// The rates of several runs cannot be told apart, but wrong data is a fault in whichever run it was.
void add_several_runs(const Log& log, Collector& collector) {
  const size_t before = collector.found();
  for (const auto& [index, card] : log.cards) {
    if (gave_wrong_data(card, log)) add_card(index, card, log, collector);
  }
  if (collector.found() == before) collector.fail("contains several runs of gpu-burn. Put each in a file of its own.");
  collector.note_gap({.code = "import_several_runs",
                      .message = "The log contains several runs of gpu-burn, so only their wrong results were read.",
                      .remedy = "Put each run in a file of its own."});
}

}  // namespace

void read_gpu_burn(const Lines& lines, Collector& collector) {
  const Log log = read_log(lines, collector);
  if (log.has_several_runs) {
    add_several_runs(log, collector);
    return;
  }
  for (const auto& [index, card] : log.cards) add_card(index, card, log, collector);
  if (std::ranges::none_of(log.cards, [](const auto& entry) { return has_stopped(entry.second); }))
    add_errors(soak_on("gpu", log), log, collector);
  if (!log.cards.empty() && !log.ended) collector.mark_incomplete();
}

}  // namespace reports
