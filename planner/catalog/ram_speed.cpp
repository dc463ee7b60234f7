#include "planner/catalog/ram_speed.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <regex>

#include "reports/support/errors.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

constexpr size_t kMaxSpeedLength = 100;
/// Two sockets of sixteen.
constexpr int kMaxChannels = 32;
constexpr double kMaxGbPerSecond = 3000;
/// An estimate of the most that a desktop's overclocked kit reaches.
constexpr double kFastestCommonMts = 9000;

struct RamType {
  std::string_view name;
  int min_mts;
  int max_mts;
};

/// Estimates: from the slowest that a board falls back to, to a little past the fastest modules on sale.
constexpr std::array<RamType, 7> kRamTypes{{{"DDR3", 800, 3200},
                                            {"DDR4", 1333, 5400},
                                            {"DDR5", 2000, 12800},
                                            {"LPDDR4", 1600, 4800},
                                            {"LPDDR4X", 1600, 4800},
                                            {"LPDDR5", 3200, 10700},
                                            {"LPDDR5X", 3200, 10700}}};

[[noreturn]] void refuse(const std::string& text, const std::string& flag, const std::string& cause) {
  throw reports::InputError(
      fmt::format("{}: cannot use {}: {}. Give the type, MT/s and channels, as in ddr5-6000x2, or a peak bandwidth, "
                  "as in 96GB/s.",
                  flag, reports::in_quotes(text), cause));
}

std::optional<RamSpeed> read_bandwidth(const std::string& text, const std::string& flag) {
  static const std::regex kBandwidth(R"(([\d.,]+) *(gb|gib)(?:/s|ps))", std::regex::icase);
  std::smatch match;
  if (!std::regex_match(text, match, kBandwidth)) return std::nullopt;
  if (match.str(2) == "Gb") refuse(text, flag, "Gb/s counts bits, and RAM is rated in bytes");
  const double unit = match.length(2) == 3 ? reports::kGiB : 1e9;
  const double gb_per_s = reports::read_number(match.str(1)).value_or(0) * unit / 1e9;
  if (gb_per_s < 1 || gb_per_s > kMaxGbPerSecond)
    refuse(text, flag, fmt::format("the bandwidth must be from 1 to {:g} GB/s", kMaxGbPerSecond));
  const double peak = gb_per_s * 1e9;
  return RamSpeed{peak, static_cast<int>(std::ceil(peak / peak_ram_rate(kFastestCommonMts, 1)))};
}

std::optional<RamSpeed> read_modules(const std::string& text, const std::string& flag, int default_channels) {
  static const std::regex kModules(R"(((?:lp)?ddr\dx?)[- ]*(\d{1,6}) *(?:mt/s|mhz)?(?: *(?:x|×|\*) *(\d{1,6}))?)",
                                   std::regex::icase);
  std::smatch match;
  if (!std::regex_match(text, match, kModules)) return std::nullopt;
  const std::string name = reports::upper(match.str(1));
  const auto type = std::ranges::find(kRamTypes, name, &RamType::name);
  if (type == kRamTypes.end()) refuse(text, flag, "the type must be DDR3, DDR4, DDR5, LPDDR4(X) or LPDDR5(X)");
  const int mts = std::stoi(match.str(2));
  if (mts < type->min_mts || mts > type->max_mts)
    refuse(text, flag, fmt::format("{} runs at {} to {} MT/s", name, type->min_mts, type->max_mts));
  const int channels = match[3].matched ? std::stoi(match.str(3)) : default_channels;
  if (channels < 1 || channels > kMaxChannels)
    refuse(text, flag, fmt::format("a machine has from 1 to {} memory channels", kMaxChannels));
  return RamSpeed{peak_ram_rate(mts, channels), channels, name};
}

}  // namespace

RamSpeed parse_ram_speed(const std::string& text, const std::string& flag, int default_channels) {
  const std::string trimmed = reports::trim(text);
  if (trimmed.size() > kMaxSpeedLength)
    refuse(text, flag, fmt::format("it is past the limit of {} characters", kMaxSpeedLength));
  if (const auto speed = read_bandwidth(trimmed, flag)) return *speed;
  if (const auto speed = read_modules(trimmed, flag, default_channels)) return *speed;
  if (reports::read_number(trimmed)) refuse(text, flag, "a number alone could be MT/s or GB/s");
  refuse(text, flag, "it is not a RAM speed");
}

}  // namespace planner
