#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "reports/import/scan.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr const char* kTool = "gpu-burn";
constexpr size_t kMaxPoints = 720;

struct Burn {
  /// By the share of the run that was done, in percent.
  std::map<double, SoakPoint> points;
  double errors = 0;
  bool died = false;
  bool faulty = false;
};

/// The part of the line from `mark` to `end`, one piece for each card. A missing temperature is printed as "--".
std::vector<std::string> pieces_of(std::string_view line, std::string_view mark, std::string_view end) {
  std::string_view rest = text_after(line, mark);
  rest = rest.substr(0, rest.find(end));
  std::vector<std::string> pieces;
  for (size_t at = 0; (at = rest.find(" - ")) != std::string_view::npos && pieces.size() < 256;
       rest.remove_prefix(at + 3))
    pieces.emplace_back(rest.substr(0, at));
  pieces.emplace_back(rest);
  return pieces;
}

void read_progress(const std::string& line, double percent, std::map<double, Burn>& burns) {
  const std::vector<std::string> rates = pieces_of(line, "proc'd:", "errors:");
  const std::vector<std::string> errors = pieces_of(line, "errors:", "temps:");
  const std::vector<std::string> heat = pieces_of(line, "temps:", "\n");
  for (size_t i = 0; i < std::min(rates.size(), errors.size()); ++i) {
    Burn& burn = burns[static_cast<double>(i)];
    burn.errors = std::max(burn.errors, leading_number(errors[i]).value_or(0));
    burn.died = burn.died || holds(errors[i], "DIED");
    const double rate = number_after(rates[i], "(").value_or(0) * 1e9;
    if (is_plausible(rate) && percent >= 0 && percent <= 200)
      burn.points[percent] = {
          .rate = rate,
          .temperature_c = i < heat.size() && holds(heat[i], "C") ? leading_number(heat[i]) : std::nullopt};
  }
}

/// Of "Sat Sep 25 17:10:59 UTC 2021". Only differences are used.
std::optional<double> seconds_of(const std::string& date) {
  std::tm parts{};
  parts.tm_year = 100;
  return strptime(date.c_str(), "%a %b %d %T", &parts) != nullptr ? std::optional(static_cast<double>(timegm(&parts)))
                                                                  : std::nullopt;
}

/// A card's name at the start, or its verdict at the end.
void read_card_line(const std::string& line, std::map<double, Burn>& burns, Collector& collector) {
  if (const auto index = line.starts_with("GPU ") ? leading_number(line.substr(4)) : std::nullopt) {
    const std::string_view name = text_after(line, ": ");
    if (holds(name, "(UUID")) {
      collector.gpu(*index, trim(name.substr(0, name.find("(UUID"))));
      const std::string_view uuid = text_after(name, "UUID: ");
      collector.card(*index).uuid = uuid.substr(0, uuid.find(')'));
    }
    if (name == "OK" || name == "FAULTY") burns[*index].faulty = name == "FAULTY";
  }
}

void add_burn(double index, const Burn& burn, const Params& params, std::optional<double> seconds,
              Collector& collector) {
  Result result{"soak", collector.gpu(index), params};
  result.unit = "FLOP/s";
  if (burn.errors > 0 || burn.faulty) {
    result.verified = false;
    return collector.add_failure(
        kTool, result, Status::failed,
        burn.errors > 0 ? fmt::format("gpu-burn counted {:.0f} errors", burn.errors) : "gpu-burn calls it faulty");
  }
  if (burn.died) return collector.add_failure(kTool, result, Status::crashed, "its gpu-burn process died");
  // It prints OK for a card on which nothing ran.
  if (burn.points.empty())
    return collector.add_failure(kTool, result, Status::skipped, "gpu-burn finished no work on it");
  Timeline timeline{result.device};
  size_t seen = 0;
  for (const auto& [percent, point] : burn.points) {
    // Its first rate includes the time that it took to start, and stands until the card's next batch.
    if (point.rate == burn.points.begin()->second.rate && timeline.points.empty() &&
        point.rate < burn.points.rbegin()->second.rate)
      continue;
    if (seen++ % (burn.points.size() / kMaxPoints + 1) != 0) continue;
    timeline.points.push_back(point);
    timeline.points.back().t_s = percent / 100 * seconds.value_or(1);
  }
  result.verified = true;
  for (const double rate : summary_of(timeline).value_or(SoakSummary{}).sustained_rates)
    collector.add(kTool, result, rate);
  auto& soaks = collector.report.soaks;
  if (seconds && std::ranges::count(soaks, result.device, &Timeline::device) == 0) soaks.push_back(timeline);
}

}  // namespace

void read_gpu_burn(const Lines& lines, Collector& collector) {
  std::map<double, Burn> burns;
  Params params{{"load", "gpu-burn"}};
  std::optional<double> seconds;
  std::map<double, double> times;
  double percent = 0;
  bool ended = false;
  for (const std::string& line : lines) {
    read_card_line(line, burns, collector);
    if (holds(line, "proc'd:")) {
      const double before = std::exchange(percent, leading_number(line).value_or(0));
      if (percent < before) collector.fail("holds several runs of gpu-burn. Put each in a file of its own.");
      read_progress(line, percent, burns);
    }
    if (const auto time = holds(line, "Summary at:") ? seconds_of(trim(text_after(line, "Summary at:"))) : std::nullopt)
      times.try_emplace(percent, *time);
    if (line.starts_with("Burning for")) seconds = number_after(line, "for");
    if (holds(line, "using DOUBLES") || holds(line, "using FLOATS"))
      params["dtype"] = holds(line, "DOUBLES") ? "fp64" : "fp32";
    if (holds(line, "using Tensor Cores")) params["tensor_cores"] = true;
    ended = ended || (line.starts_with("Tested ") && holds(line, "GPUs"));
  }
  if (!seconds && times.size() > 1)
    seconds = 100 * (times.rbegin()->second - times.begin()->second) / (times.rbegin()->first - times.begin()->first);
  if (seconds <= 0.0 || seconds > 1e8) seconds.reset();
  for (const auto& [index, burn] : burns) add_burn(index, burn, params, seconds, collector);
  if (!burns.empty() && !ended) collector.mark_cut_short();
}

}  // namespace reports
