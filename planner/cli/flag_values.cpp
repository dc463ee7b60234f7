#include "planner/cli/flag_values.h"

#include <fmt/core.h>

#include <map>

#include "planner/input/gguf_file.h"
#include "reports/gpu/chips.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

constexpr double kMaxGb = 1e6;

double parse_gb(const std::string& text, const std::string& flag) {
  // As in a shop's listing, 24G, 24 GB and 24 GiB are the same size, and 4T is 4,000 GB.
  static const std::map<std::string, double> kGbPerUnit{{"m", 1.0 / 1024}, {"mb", 1.0 / 1024}, {"mib", 1.0 / 1024},
                                                        {"g", 1},          {"gb", 1},          {"gib", 1},
                                                        {"t", 1000},       {"tb", 1000},       {"tib", 1000}};
  if (read_number(text)) return parse_number(text, flag, 0, kMaxGb);
  const size_t unit_start = text.find_last_of("0123456789") + 1;
  const auto number = read_number(text.substr(0, unit_start));
  const auto unit = kGbPerUnit.find(lower(trim(text.substr(unit_start))));
  if (number && unit != kGbPerUnit.end()) {
    const double gb = *number * unit->second;
    if (gb >= 0 && gb <= kMaxGb) return gb;
  }
  throw InputError(fmt::format("{}: cannot use {}. Give a size such as 24G or 4 TB.", flag, in_quotes(text)));
}

}  // namespace

Flag gpu_flag() { return {"--gpu", "NAME", "GPU model, such as 4090, or a specific card from the catalog"}; }

Flag details_flag() { return {"--details", "", "Show the arithmetic and every assumption, and not only one screen"}; }

bool shows_details(const Arguments& arguments, const Output& output) {
  const bool has_brief_view = output.format == Format::text || output.format == Format::page;
  return !has_brief_view || arguments.has("--details");
}

Flag parts_list_flag() {
  return {"--parts-list", "", "Print only the parts, as PCPartPicker-style Markdown, or as CSV with --format csv"};
}

Flag prices_flag() { return {"--prices", "FILE", "CSV file of your own prices, with the columns name and price"}; }

Flag exchange_rate_flag() {
  return {.name = "--exchange-rate",
          .value = "CODE=RATE",
          .help = "Units of a currency per US dollar, such as EUR=0.92",
          .repeats = true};
}

Output read_output(const Arguments& arguments) {
  // Arguments::output protects the operands, so list every input file as one.
  Arguments inputs = arguments;
  for (const char* flag : {"--from", "--prices", "--own", "--model"}) append(inputs.operands, arguments.all(flag));
  if (const auto model = arguments.get("--model")) {
    inputs.operands.push_back(*model + "/config.json");
    append(inputs.operands, gguf_parts(*model));
  }
  return inputs.output();
}

std::optional<std::string> gpu_flag(const Arguments& arguments) {
  auto name = arguments.get("--gpu");
  const auto gb = gb_flag(arguments, "--ram");
  if (!name || !gb) return name;
  const ChipMatch sized = match_chip(fmt::format("{} {:g} GB", *name, *gb), "--gpu");
  if (sized.chip == nullptr || !sized.unified_gb) return name;
  return sized.chip->name;
}

std::optional<Part> named_card(const Arguments& arguments, const Catalog& catalog) {
  const auto name = gpu_flag(arguments);
  if (!name) return std::nullopt;
  const PartLookup found = catalog.find(Kind::gpu, *name, "--gpu");
  if (!found.part) throw InputError(found.problem);
  return found.part;
}

std::optional<int> count_flag(const Arguments& arguments, const std::string& flag, int min, int max) {
  const auto text = arguments.get(flag);
  if (!text) return std::nullopt;
  return parse_count(*text, flag, min, max);
}

std::optional<double> gb_flag(const Arguments& arguments, const std::string& flag) {
  const auto text = arguments.get(flag);
  if (!text) return std::nullopt;
  return parse_gb(*text, flag);
}

std::optional<double> watts_flag(const Arguments& arguments, const std::string& flag) {
  auto text = arguments.get(flag);
  if (!text) return std::nullopt;
  if (text->ends_with('W') || text->ends_with('w')) text->pop_back();
  return parse_number(*text, flag, 0, 1e6);
}

std::chrono::sys_days current_date() { return std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now()); }

}  // namespace planner
