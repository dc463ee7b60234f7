#include "planner/cli/plan_flags.h"

#include <algorithm>
#include <set>

#include "planner/catalog/constants.h"
#include "planner/cli/cost_flags.h"
#include "planner/cli/flag_values.h"
#include "planner/cli/machine_flags.h"
#include "planner/cli/work_flags.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

void read_memory_needs(const Arguments& arguments, OperatingConditions& conditions) {
  if (const auto name = arguments.get("--use")) {
    const std::array vram_gb{constants().vram_kaggle_gb, constants().vram_prototyping_gb, constants().vram_research_gb};
    const size_t index = parse_choice(*name, "--use", names_of(UseCase{}));
    conditions.use = static_cast<UseCase>(index);
    conditions.min_vram_gb = vram_gb.at(index);
  }
  if (const auto gb = gb_flag(arguments, "--min-vram")) conditions.min_vram_gb = gb;
  conditions.ram_gb = gb_flag(arguments, "--ram");
  conditions.ram_speed = read_ram_speed(arguments, nullptr);
}

std::string describe_circuit(const Circuit& circuit, const Region& region, bool circuit_given) {
  std::string text = fmt::format("A {} wall circuit (--circuit) with no other load on it", circuit.name());
  if (circuit_given) return text;
  const char* basis = region.circuit_estimated ? "a guess" : "typical";
  return fmt::format("{}, which is {} for {}", text, basis, region.name);
}

std::vector<std::string> describe_conditions(const OperatingConditions& conditions) {
  const Currency& currency = *conditions.currency;
  std::string prices = "Catalog prices are in US dollars before tax and shipping (--prices)";
  if (&currency != &us_dollar()) prices += "; " + describe_rate(currency);
  std::vector<std::string> lines{fmt::format("A room temperature of {:g} C (--room-temp)", conditions.room_c), prices};
  if (conditions.min_vram_gb)
    lines.push_back(fmt::format("At least {:g} GB of VRAM per GPU (--min-vram, --use)", *conditions.min_vram_gb));
  if (conditions.budget)
    lines.push_back("A budget of " + format_money(*conditions.budget, currency) + " for all parts, before tax");
  return lines;
}

std::optional<LocalPrices> read_local_prices(const Arguments& arguments, const Region& region,
                                             const OperatingConditions& conditions) {
  if (region.code.starts_with("US")) return std::nullopt;
  LocalPrices local{conditions.currency, region.vat};
  const Currency* own = find_currency(region.currency.value_or(""));
  if (own != nullptr && !arguments.has("--currency")) local.currency = own;
  if (arguments.has("--tax")) local.vat = conditions.overheads.tax;
  return local;
}

/// The saved build already has its currency, circuit and prices, and the file of a report can move.
bool is_saved(const Flag& flag) {
  constexpr std::array kUnsaved{"--currency", "--circuit", "--prices", "--budget", "--from"};
  return std::ranges::find(kUnsaved, flag.name) == kUnsaved.end();
}

std::string without_dashes(const std::string& flag) { return flag.substr(2); }

std::string value_to_save(const Arguments& arguments, const Flag& flag, const Currency& currency) {
  if (flag.repeats) return join(arguments.all(flag.name), ";");
  std::string value = arguments.get(flag.name).value_or("");
  // Without its currency, an amount would change its meaning under another --currency.
  if (takes_amount(flag.name) && parse_amount(value, flag.name).currency == nullptr) value += " " + currency.code;
  return value;
}

std::vector<std::string> saved_values(const Flag& flag, const std::string& saved) {
  if (flag.repeats) return split(saved, ';');
  return {saved};
}

/// The saved flags that do not carry over to another model or task.
std::set<std::string> workload_specific_flags(const Arguments& arguments, const SavedFlags& saved) {
  std::set<std::string> flags{"--api-price"};
  for (const Flag& flag : work_flags()) flags.insert(flag.name);
  flags.erase("--model");
  flags.erase("--preprocessed");
  const bool saved_rent_is_api = saved.contains("rent") && lower(saved.at("rent")) == "api";
  if (saved_rent_is_api && !arguments.has("--api-price")) flags.insert("--rent");
  return flags;
}

/// The saved flags that the new ones make obsolete.
std::set<std::string> obsolete_flags(const Arguments& arguments, const SavedFlags& saved) {
  std::set<std::string> obsolete;
  if (arguments.has("--model") || arguments.has("--task")) obsolete = workload_specific_flags(arguments, saved);
  if (arguments.has("--model")) obsolete.insert(kSavedConfig);
  if (arguments.has("--region")) obsolete.insert({"--electricity", "--carbon"});
  if (arguments.has("--rent")) obsolete.insert("--cloud-per-hour");
  if (arguments.has("--cloud-per-hour")) obsolete.insert("--rent");
  if (arguments.has("--users")) obsolete.insert("--batch");
  if (arguments.has("--batch")) obsolete.insert("--users");
  return obsolete;
}

/// The last rate given for a currency wins, so the saved rates go first.
void merge_exchange_rates(const SavedFlags& saved, Arguments& arguments) {
  const auto saved_rates = saved.find("exchange-rate");
  if (saved_rates == saved.end() || !arguments.has("--exchange-rate")) return;
  std::vector<std::string> rates = split(saved_rates->second, ';');
  append(rates, arguments.all("--exchange-rate"));
  arguments.flags["--exchange-rate"] = rates;
}

}  // namespace

std::vector<Flag> plan_flags() {
  std::vector<Flag> flags{
      prices_flag(),
      {"--budget", "AMOUNT", "Maximum price of the parts before tax, in --currency; with --nodes, of all machines"},
      {"--circuit", "CIRCUIT", "Wall circuit, such as 120v15a or 230v16a; 2x120v15a is two circuits"},
      {"--min-vram", "SIZE", "Minimum VRAM per GPU"},
      with_choices({"--use", "USE",
                    "kaggle, prototyping or research; implies --min-vram 12G, 8G or 24G, and affects the RAM size"},
                   names_of(UseCase{})),
      {"--ram", "SIZE", "RAM that the workload needs, instead of the recommended size"},
      ram_speed_flag(),
      {"--open-frame", "", "Consider an open frame with PCIe risers as good as a closed case"},
      {"--room-temp", "CELSIUS", "Room temperature (default: 22)"}};
  for (const auto& more : {work_flags(), cost_flags(), rental_flags()}) append(flags, more);
  return flags;
}

PlanInputs read_plan_inputs(const Arguments& arguments, const Currency& currency) {
  const Region& region = require_region(arguments.get("--region").value_or("US"));
  OperatingConditions conditions{.circuit = parse_circuit(region.circuit, "regions.json"),
                                 .room_c = constants().room_c,
                                 .workload = read_work(arguments),
                                 .accepts_risers = arguments.has("--open-frame"),
                                 .currency = &currency};
  read_memory_needs(arguments, conditions);
  if (const auto text = arguments.get("--circuit")) conditions.circuit = parse_circuit(*text, "--circuit");
  if (const auto text = arguments.get("--room-temp"))
    conditions.room_c = parse_number(text->substr(0, text->find_first_of("cC")), "--room-temp", 0, 50);
  if (const auto text = arguments.get("--budget")) conditions.budget = parse_price(*text, "--budget").in(currency);

  std::vector<std::string> site{describe_circuit(conditions.circuit, region, arguments.has("--circuit"))};
  append(site, describe_conditions(conditions));
  std::vector<std::string> assumptions = site;
  append(assumptions, read_costs(arguments, CostMode::plan, conditions));
  return {conditions, assumptions, site, read_local_prices(arguments, region, conditions)};
}

SavedFlags flags_to_save(const Arguments& arguments, const OperatingConditions& conditions) {
  SavedFlags saved;
  for (const Flag& flag : plan_flags()) {
    if (is_saved(flag) && arguments.has(flag.name))
      saved[without_dashes(flag.name)] = value_to_save(arguments, flag, *conditions.currency);
  }
  if (const ModelArchitecture& model = conditions.workload.architecture; !model.config.empty()) {
    saved["model"] = model.name;
    saved[without_dashes(kSavedConfig)] = model.config;
  }
  return saved;
}

Arguments with_saved_flags(Arguments arguments, const SavedFlags& saved) {
  const std::set<std::string> obsolete = obsolete_flags(arguments, saved);
  merge_exchange_rates(saved, arguments);
  std::vector<Flag> flags = plan_flags();
  flags.push_back({kSavedConfig});
  for (const Flag& flag : flags) {
    const auto value = saved.find(without_dashes(flag.name));
    if (value != saved.end() && is_saved(flag) && !obsolete.contains(flag.name))
      arguments.flags.try_emplace(flag.name, saved_values(flag, value->second));
  }
  return arguments;
}

}  // namespace planner
