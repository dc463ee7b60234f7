#include "planner/cli/settings.h"

#include <algorithm>
#include <set>

#include "planner/catalog/constants.h"
#include "planner/cli/money_flags.h"
#include "planner/cli/work_flags.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// A plan's build holds its currency and circuit, its prices have been applied, and a report can move.
bool is_saved(const Flag& flag) {
  constexpr std::array kUnsaved{"--currency", "--circuit", "--prices", "--budget", "--from"};
  return std::ranges::find(kUnsaved, flag.name) == kUnsaved.end();
}

void read_use(const Arguments& arguments, Conditions& conditions) {
  if (const auto name = arguments.get("--use")) {
    const size_t use = parse_choice(*name, "--use", names_of(Use{}));
    conditions.use = static_cast<Use>(use);
    conditions.min_vram_gb =
        std::array{constants().vram_kaggle_gb, constants().vram_prototyping_gb, constants().vram_research_gb}.at(use);
  }
  if (const auto size = arguments.get("--min-vram")) conditions.min_vram_gb = parse_gb(*size, "--min-vram");
}

std::vector<std::string> describe(const Conditions& conditions, const Region& region, bool circuit_given) {
  const Currency& currency = *conditions.currency;
  std::vector<std::string> lines{
      fmt::format("{} (--circuit) with nothing else on it{}", conditions.circuit.name(),
                  circuit_given
                      ? ""
                      : fmt::format(", {} for {}", region.circuit_estimated ? "a guess" : "as is usual", region.name)),
      fmt::format("A room at {:g} C (--room-temp)", conditions.room_c),
      "Catalog prices are in US dollars before tax and shipping (--prices)" +
          (&currency == &us_dollar() ? "" : "; " + describe_rate(currency))};
  if (conditions.min_vram_gb)
    lines.push_back(fmt::format("At least {:g} GB on each card (--min-vram, --use)", *conditions.min_vram_gb));
  if (conditions.budget)
    lines.push_back("A budget of " + format_money(*conditions.budget, currency) + " for parts, before tax");
  return lines;
}

}  // namespace

std::vector<Flag> plan_flags() {
  std::vector<Flag> flags{
      {"--prices", "FILE", "A CSV of quotes, with the columns name and price"},
      {"--budget", "AMOUNT", "The most to spend on parts"},
      {"--circuit", "CIRCUIT", "Such as 120v15a or 230v16a; 2x120v15a is two circuits"},
      {"--min-vram", "SIZE", "The least memory on each card"},
      with_choices(
          {"--use", "USE", "kaggle, prototyping or research; implies --min-vram 12G, 8G or 24G, and shapes the RAM"},
          names_of(Use{})),
      {"--ram", "SIZE", "The RAM that the work needs, in place of the advised size"},
      {"--open-frame", "", "Rank an open frame with risers level with a closed case"},
      {"--room-temp", "CELSIUS", "The room's temperature (default: 22)"}};
  for (const auto& more : {work_flags(), money_flags(), rental_flags()}) append(flags, more);
  return flags;
}

Settings settings_of(const Arguments& arguments, const Conditions& conditions) {
  Settings settings;
  for (const Flag& flag : plan_flags()) {
    if (!is_saved(flag) || !arguments.has(flag.name)) continue;
    std::string& value = settings[flag.name.substr(2)] =
        flag.repeats ? join(arguments.all(flag.name), ";") : arguments.get(flag.name).value_or("");
    // A bare amount would change its meaning under another --currency.
    if (takes_amount(flag.name) && parse_amount(value, flag.name).currency == nullptr)
      value += " " + conditions.currency->code;
  }
  if (const Network& network = conditions.work.network; !network.config.empty()) {
    settings["model"] = network.name;
    settings[std::string(kSavedConfig).substr(2)] = network.config;
  }
  return settings;
}

Arguments with_settings(Arguments arguments, const Settings& saved) {
  // What was saved for one region, model or task would not suit another.
  std::set<std::string> outdated;
  if (arguments.has("--region")) outdated = {"--electricity", "--carbon"};
  if (arguments.has("--rent")) outdated.insert("--cloud-per-hour");
  if (arguments.has("--cloud-per-hour")) outdated.insert("--rent");
  if (arguments.has("--users")) outdated.insert("--batch");
  if (arguments.has("--batch")) outdated.insert("--users");
  // Of two rates for one currency the later holds, so the saved ones go first.
  if (const auto rates = saved.find("exchange-rate"); rates != saved.end() && arguments.has("--exchange-rate")) {
    std::vector<std::string> all = split(rates->second, ';');
    append(all, arguments.all("--exchange-rate"));
    arguments.flags["--exchange-rate"] = all;
  }
  const bool new_model = arguments.has("--model");
  if (new_model || arguments.has("--task")) {
    for (const Flag& flag : work_flags()) outdated.insert(flag.name);
    outdated.insert("--api-price");
    if (saved.contains("rent") && lower(saved.at("rent")) == "api" && !arguments.has("--api-price"))
      outdated.insert("--rent");
    for (const char* kept : {"--model", "--preprocessed"}) outdated.erase(kept);
  }
  std::vector<Flag> flags = plan_flags();
  if (!new_model) flags.push_back({kSavedConfig});
  for (const Flag& flag : flags) {
    const auto value = saved.find(flag.name.substr(2));
    if (value != saved.end() && is_saved(flag) && !outdated.contains(flag.name))
      arguments.flags.try_emplace(flag.name, flag.repeats ? split(value->second, ';') : std::vector{value->second});
  }
  return arguments;
}

bool asks_for_scaling(const Arguments& arguments, const Work& work) {
  return arguments.has("--scaling") || arguments.has("--nodes") || work.chosen_fabric.has_value();
}

Output output_of(const Arguments& arguments) {
  Arguments inputs = arguments;
  for (const char* flag : {"--from", "--prices", "--own", "--model"}) append(inputs.operands, arguments.all(flag));
  if (const auto folder = arguments.get("--model")) inputs.operands.push_back(*folder + "/config.json");
  return inputs.output();
}

std::optional<Part> named_card(const Arguments& arguments, const Catalog& catalog) {
  const auto name = arguments.get("--gpu");
  if (!name) return std::nullopt;
  const Lookup found = catalog.find(Kind::gpu, *name, "--gpu");
  if (!found.part) throw InputError(found.problem);
  return found.part;
}

double parse_watts(const std::string& text, const std::string& flag) {
  return parse_number(text.ends_with('W') || text.ends_with('w') ? text.substr(0, text.size() - 1) : text, flag, 0,
                      1e6);
}

double parse_gb(const std::string& text, const std::string& flag) {
  if (read_number(text)) return parse_number(text, flag, 0, 1e6);
  // On a parts list, 24G, 24 GB and 24 GiB are one size, and 4T is 4,000 GB.
  const std::string unit = lower(trim(text.substr(text.find_last_of("0123456789") + 1)));
  const std::string number = text.substr(0, text.find_last_of("0123456789") + 1);
  for (const auto& [prefix, factor] : {std::pair("m", 1.0 / 1024), std::pair("g", 1.0), std::pair("t", 1000.0)}) {
    const bool matches = unit == prefix || unit == prefix + std::string("b") || unit == prefix + std::string("ib");
    if (const double gb = read_number(number).value_or(-1) * factor; matches && gb >= 0 && gb <= 1e6) return gb;
  }
  throw InputError(fmt::format("{}: cannot use {}. Give a size such as 24G or 4 TB.", flag, in_quotes(text)));
}

Setting read_setting(const Arguments& arguments, const Currency& currency,
                     const std::optional<Circuit>& saved_circuit) {
  const Constants& known = constants();
  const Region region = require_region(arguments.get("--region").value_or("US"));
  Conditions conditions{.circuit = saved_circuit.value_or(parse_circuit(region.circuit, "regions.json")),
                        .room_c = known.room_c,
                        .work = read_work(arguments),
                        .accepts_risers = arguments.has("--open-frame"),
                        .currency = &currency};
  read_use(arguments, conditions);
  if (const auto text = arguments.get("--circuit")) conditions.circuit = parse_circuit(*text, "--circuit");
  if (const auto text = arguments.get("--room-temp"))
    conditions.room_c = parse_number(text->substr(0, text->find_first_of("cC")), "--room-temp", 0, 50);
  if (const auto text = arguments.get("--ram")) conditions.ram_gb = parse_gb(*text, "--ram");
  if (const auto text = arguments.get("--budget")) conditions.budget = parse_price(*text, "--budget").in(currency);
  std::vector<std::string> assumptions = describe_work(conditions.work);
  append(assumptions, describe(conditions, region, saved_circuit || arguments.has("--circuit")));
  append(assumptions, read_money(arguments, Defaults::usual, conditions));
  return {conditions, assumptions};
}

}  // namespace planner
