#include "reports/views/headline_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "reports/model/figures.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

// Five columns of figures fill a terminal.
constexpr size_t kDevicesPerTable = 5;

/// Empty if the device lacks the figure.
std::string cell_of(const Device& device, const Metric& metric, const Headline& headline) {
  const auto value = headline_value(device, metric, headline);
  if (!value) return "";
  std::string cell = format_quantity(*value, metric.unit);
  if (may_be_cached(*headline_result(device, metric, headline))) cell += " (unproven)";
  return cell;
}

bool has_headline(const Device& device) {
  return std::ranges::any_of(metrics(), [&](const Metric& metric) {
    return std::ranges::any_of(metric.headlines, [&](const Headline& headline) {
      return headline_result(device, metric, headline) != nullptr;
    });
  });
}

/// A column for each of the devices, and a row for each headline that any of them has.
Table headline_table(std::span<const Device> devices) {
  Table table{{{"Best result"}}};
  for (const Device& device : devices) table.columns.push_back({device.id, true});
  for (const Metric& metric : metrics()) {
    for (const Headline& headline : metric.headlines) {
      std::vector<std::string> row{headline.title};
      for (const Device& device : devices) row.push_back(cell_of(device, metric, headline));
      const bool all_empty = join(row, "") == headline.title;
      if (!all_empty) table.rows.push_back(row);
    }
  }
  return table;
}

void add_disk_figures(const Device& disk, Facts& facts) {
  for (const Metric& metric : metrics()) {
    for (const Headline& headline : metric.headlines) {
      const std::string cell = cell_of(disk, metric, headline);
      if (!cell.empty()) facts.rows.emplace_back(headline.title, cell);
    }
  }
}

void add_ratios(const Device& gpu, const Device& cpu, Facts& facts) {
  std::vector<std::string> ratios;
  for (const Metric& metric : metrics()) {
    // Times are left out, because for them a higher ratio would mean slower.
    if (metric.unit == "s") continue;
    for (const Headline& headline : metric.headlines) {
      const auto on_gpu = headline_value(gpu, metric, headline);
      const auto on_cpu = headline_value(cpu, metric, headline);
      if (on_gpu && on_cpu) ratios.push_back(headline.title + " " + format_ratio(*on_gpu / *on_cpu));
    }
  }
  if (!ratios.empty()) facts.rows.emplace_back(gpu.id + " to CPU ratio", join(ratios));
}

/// Says why a benchmark that ran only small cases has no headline figure.
void explain_small_cases(const std::vector<Device>& devices, Document& document) {
  std::vector<std::string> names;
  for (const Metric& metric : metrics()) {
    const auto lacks_large_case = [&metric](const Device& device) { return has_only_small_cases(device, metric); };
    if (metric.minimum_size != MinimumSize::none && std::ranges::any_of(devices, lacks_large_case))
      names.push_back(metric.name);
  }
  if (names.empty()) return;
  document.add(
      Paragraph{fmt::format("No headline figure for {}: no case was large enough to show the hardware's full rate. The "
                            "results list every case.",
                            join(names))});
}

}  // namespace

std::string format_ratio(double ratio) {
  const int decimals = ratio < 10 ? 1 : 0;
  return format_short(ratio, decimals) + "x";
}

void add_headlines(const Report& report, Document& document) {
  const std::vector<Card> cards = cards_of(report);
  const Device cpu = host_device(report, "cpu");
  std::vector<Device> devices(cards.begin(), cards.end());
  devices.push_back(cpu);

  std::vector<Device> shown = devices;
  std::erase_if(shown, [](const Device& device) { return !has_headline(device); });
  for (size_t first = 0; first < shown.size(); first += kDevicesPerTable)
    document.add(headline_table(std::span(shown).subspan(first, std::min(kDevicesPerTable, shown.size() - first))));

  Facts facts;
  add_disk_figures(host_device(report, "disk"), facts);
  for (const Card& card : cards) add_ratios(card, cpu, facts);
  if (!facts.rows.empty()) document.add(std::move(facts));
  explain_small_cases(devices, document);
}

}  // namespace reports
