#include "planner/cli/machine_tuning.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/cli/flag_values.h"
#include "planner/hardware/power.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// From "gen4x8", "pcie4.0x8" or "x8", which keeps the generation of `current`. Nothing if no such slot exists.
std::optional<GpuLink> parse_pcie_slot(std::string name, const GpuLink& current) {
  for (const std::string_view word : {"pcie", "gen", ".0"}) {
    if (const size_t at = name.find(word); at != std::string::npos) name.erase(at, word.size());
  }
  const std::vector<std::string> numbers = split(name, 'x');
  if (numbers.size() != 2) return std::nullopt;
  double gen = current.gen;
  if (!numbers[0].empty()) gen = read_number(numbers[0]).value_or(0);
  const double lanes = read_number(numbers[1]).value_or(0);
  constexpr std::array kGenerations{1, 2, 3, 4, 5, 6};
  constexpr std::array kWidths{1, 2, 4, 8, 16};
  if (std::ranges::count(kGenerations, gen) == 0 || std::ranges::count(kWidths, lanes) == 0) return std::nullopt;
  return GpuLink{static_cast<int>(gen), static_cast<int>(lanes), GpuRoute::peer, current.nvlink_rate};
}

void read_link(const std::string& text, const Part& card, GpuLink& link) {
  link.measured_allreduce.reset();
  std::string name = lower(text);
  std::erase_if(name, [](char c) { return c == ' ' || c == '-'; });
  if (name == "nvlink") {
    if (link.nvlink_rate == 0)
      throw InputError(
          fmt::format("--link: the catalog has no NVLink bandwidth for the {}. Give a PCIe link.", card.name));
    link.route = GpuRoute::nvlink;
    return;
  }
  const std::optional<GpuLink> slot = parse_pcie_slot(name, link);
  if (!slot)
    throw InputError(
        fmt::format("--link: cannot use {}. Give a PCIe link such as gen4x8 or x4, or nvlink.", in_quotes(text)));
  link = slower_of(link, *slot);
  link.measured_copy_rate.reset();
}

double parse_disk_rate(std::string text) {
  if (lower(text).ends_with("/s")) text.resize(text.size() - 2);
  const auto rate = static_cast<double>(parse_bytes(text, "--disk"));
  if (rate < 1e5) throw InputError("--disk: that is under 100 kB/s. Give a rate with its unit, such as 500MB/s.");
  return rate;
}

/// A measured or given slowdown has no range.
void set_exact_slowdown(double share, MachineModel& machine_model) {
  machine_model.slowdown = share;
  machine_model.min_slowdown = share;
  machine_model.max_slowdown = share;
}

std::string describe_link(const MachineModel& machine_model) {
  const GpuLink& link = machine_model.link;
  std::string text = fmt::format("PCIe {}.0 x{}", link.gen, link.lanes);
  if (link.route == GpuRoute::nvlink && machine_model.cards > 1) text = "NVLink";
  if (!link.measured_copy_rate) return text;
  const char* which = machine_model.cards > 1 ? "the slowest measured" : "measured";
  return fmt::format("{}, {} at {}", text, which, format_quantity(*link.measured_copy_rate, "B/s"));
}

std::string describe_host(const HostResources& host) {
  std::string disk = "a disk that is fast enough";
  if (host.disk_rate) disk = "a disk that reads " + format_quantity(*host.disk_rate, "B/s");
  std::string cpu = "enough CPU cores";
  if (host.cores) cpu = fmt::format("{:g} CPU cores", *host.cores);
  return fmt::format("{} (--disk); {} (--cores)", disk, cpu);
}

}  // namespace

std::vector<Flag> tuning_flags() {
  return {{"--link", "LINK", "PCIe link, such as gen4x8, or nvlink (default: the GPU's full link)"},
          {"--power-cap", "W", "Power limit per GPU"},
          {"--slowdown", "SHARE", "Speed lost to thermal throttling, such as 10% (default: none)"},
          {"--disk", "RATE", "Disk read speed, such as 500MB/s (default: fast enough)"}};
}

void read_power_cap(const Arguments& arguments, Part& card) {
  const auto watts = watts_flag(arguments, "--power-cap");
  if (!watts) return;
  card.power_cap_w = watts;
  const double lowest_w = min_power_cap(card);
  if (*watts < std::max(lowest_w / 2, 1.0))
    throw InputError(
        fmt::format("--power-cap: the {} does not go that low. Give about {:.0f} W or more.", card.name, lowest_w));
}

void read_tuning(const Arguments& arguments, const std::vector<Part>& cards,
                 const std::optional<MeasuredRates>& measured, MachineModel& machine_model) {
  const bool soak_applies = measured && measured->soaked_cards > 0 && machine_model.cards >= measured->soaked_cards;
  if (soak_applies) set_exact_slowdown(measured->slowdown, machine_model);
  if (const auto text = arguments.get("--link")) {
    for (const Part& card : cards) read_link(*text, card, machine_model.link);
  }
  if (const auto text = arguments.get("--disk")) machine_model.host.disk_rate = parse_disk_rate(*text);
  if (const auto text = arguments.get("--slowdown"))
    set_exact_slowdown(parse_share(*text, "--slowdown"), machine_model);
}

std::string describe_tuning(const Workload& workload, const MachineModel& machine_model) {
  const char* cap = machine_model.capped ? "a power cap" : "no power cap";
  std::string text = fmt::format("{} (--power-cap); {} lost to thermal throttling (--slowdown)", cap,
                                 format_percent(machine_model.slowdown, 1));
  text.insert(0, machine_model.unified_memory ? "Unified memory; " : describe_link(machine_model) + " (--link); ");
  if (workload.reads_data_set()) text += "; " + describe_host(machine_model.host);
  return text;
}

}  // namespace planner
