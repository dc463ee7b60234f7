#include <algorithm>
#include <chrono>

#include "planner/cli/commands.h"
#include "planner/cli/money_flags.h"
#include "planner/cli/settings.h"
#include "planner/cli/work_flags.h"
#include "planner/input/measured.h"
#include "planner/input/parts_list.h"
#include "planner/search/design.h"
#include "planner/search/evaluate.h"
#include "planner/search/layouts.h"
#include "planner/search/upgrade.h"
#include "reports/model/report_json.h"
#include "reports/support/encoding.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

// Below what a saved plan may hold, so that the plan opens again.
constexpr size_t kMaxOwnParts = 1024;
constexpr std::array<std::pair<const char*, Kind>, 5> kPinFlags{{{"--cpu", Kind::cpu},
                                                                 {"--motherboard", Kind::motherboard},
                                                                 {"--psu", Kind::psu},
                                                                 {"--cooler", Kind::cooler},
                                                                 {"--case", Kind::computer_case}}};

/// Reads --from into the setting.
MeasuredMachine take_report(const Arguments& arguments, const GpuSpec* wanted, const Catalog& catalog, Setting& setting,
                            bool& simulated) {
  const auto path = arguments.get("--from");
  if (!path) return {};
  const Report report = read_report(*path);
  simulated = report.simulated;
  MeasuredMachine machine = read_machine(report, wanted, catalog);
  setting.conditions.measured = machine.rates;
  if (auto& fabric = setting.conditions.work.chosen_fabric; !fabric) fabric = machine.fabric;
  append(setting.assumptions, machine.assumptions);
  return machine;
}

Exit deliver(Plan& plan, const Catalog& catalog, const Arguments& arguments, const Output& output) {
  plan.shows_scaling = asks_for_scaling(arguments, plan.conditions.work);
  add_advice(catalog, plan);
  append(plan.findings,
         price_findings(plan.build, std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now())));
  sort_by_severity(plan.findings);
  emit(plan_view(plan, settings_of(arguments, plan.conditions)), output);
  return exit_status(plan.findings, arguments.has("--strict"));
}

/// A part named by a flag. A name outside the catalog is kept with what it says of itself, if that is allowed.
Part named_part(const std::string& name, Kind kind, const std::string& flag, const Catalog& catalog,
                bool may_be_unlisted, std::vector<Finding>& findings) {
  const bool just_watts = kind == Kind::psu && read_number(name);
  const Build build =
      resolve({flag, {{flag, {{"kind", name_of(kind)}, {"name", just_watts ? name + " W" : name}}}}}, catalog);
  const Part& part = build.parts.front();
  if (!part.spec_source && !part.watts && !may_be_unlisted)
    throw InputError(catalog.find(kind, name, flag).problem + " See `gpuplan catalog list`.");
  append(findings, build.findings);
  return part;
}

Part extra_part(const std::string& text, const Currency& currency) {
  const size_t equals = text.rfind('=');
  if (equals == std::string::npos || equals == 0)
    throw InputError(fmt::format("--extra: cannot use {}. Write NAME=PRICE, as in Monitor=300.", in_quotes(text)));
  Part part{Kind::other, trim(decode_text(text.substr(0, equals)))};
  part.unit_price = parse_price(text.substr(equals + 1), "--extra").in(currency);
  part.source = "Your price";
  return part;
}

/// Later parts take the place of earlier ones of their kind, of which a machine has one lot.
void fix_parts(Wishes& wishes, const std::vector<Part>& parts) {
  std::erase_if(wishes.fixed, [&](const Part& old) {
    return old.kind != Kind::other && std::ranges::any_of(parts, [&](const Part& part) {
             return part.kind == old.kind && part.owned == old.owned;
           });
  });
  append(wishes.fixed, parts);
}

void read_own_parts(const Arguments& arguments, const Catalog& catalog, Wishes& wishes,
                    std::vector<Finding>& findings) {
  const bool upgrading = arguments.has("--add-gpus");
  if (const auto path = arguments.get("--own")) {
    Build owned = resolve(read_build_file(*path), catalog);
    for (Part& part : owned.parts) part.owned = true;
    fix_parts(wishes, owned.parts);
    append(findings, owned.findings);
  }
  for (const auto& [flag, kind] : kPinFlags) {
    if (!arguments.has(flag)) continue;
    Part part = named_part(arguments.get(flag).value_or(""), kind, flag, catalog, upgrading, findings);
    part.owned = upgrading;
    std::erase_if(wishes.fixed, [&part](const Part& old) { return old.kind == part.kind; });
    wishes.fixed.push_back(part);
  }
  for (const std::string& text : arguments.all("--extra")) wishes.fixed.push_back(extra_part(text, *catalog.currency));
  if (wishes.fixed.size() > kMaxOwnParts)
    throw InputError("--extra and --own: past the limit of 1,024 parts. Put small items on one line.");
}

void count_cards(const Arguments& arguments, const MeasuredMachine& machine, Wishes& wishes) {
  int owned = 0;
  for (const Part& part : wishes.fixed) owned += part.kind == Kind::gpu && part.owned ? part.count : 0;
  wishes.gpus = std::max({1, owned, std::min(machine.cards, kMaxCards)});
  if (const auto text = arguments.get("--gpus")) wishes.gpus = parse_count(*text, "--gpus", 1, kMaxCards);
  if (const auto text = arguments.get("--add-gpus"))
    wishes.gpus = owned + parse_count(*text, "--add-gpus", 1, kMaxCards);
  if (const auto text = arguments.get("--room-for"))
    wishes.later_gpus = parse_count(*text, "--room-for", 0, kMaxCards - 1);
  const bool count_is_open = !arguments.has("--gpus") && !arguments.has("--add-gpus") && machine.cards == 0;
  if (count_is_open && names_work(arguments)) wishes.most_gpus = kMaxCards - wishes.later_gpus;
  if (wishes.gpus < owned)
    throw InputError(
        fmt::format("--gpus: {} is fewer than the {} cards of --own. Give {} or more.", wishes.gpus, owned, owned));
  if (wishes.gpus + wishes.later_gpus > kMaxCards)
    throw InputError(
        fmt::format("--gpus, --add-gpus and --room-for come to {} cards, past the limit of 8. Ask for fewer.",
                    wishes.gpus + wishes.later_gpus));
}

/// New cards match --gpu, else the report's model, else those already owned.
void choose_card(const std::optional<Part>& named, const MeasuredMachine& machine, Wishes& wishes) {
  std::optional<Part> card = named ? named : machine.card;
  const auto owned = std::ranges::find(wishes.fixed, Kind::gpu, &Part::kind);
  if (!card && owned != wishes.fixed.end()) card = *owned;
  if (!card) return;
  const bool whole_chip =
      card->spec != nullptr && ((card->name == card->spec->name && card->gb == card->spec->vram_gb) || card->owned);
  card->owned = false;
  whole_chip ? static_cast<void>(wishes.chip = card->spec) : wishes.fixed.push_back(*card);
}

/// The budget is for all machines and their network.
void share_budget(Setting& setting) {
  Conditions& conditions = setting.conditions;
  const int nodes = conditions.work.nodes;
  if (!conditions.budget || nodes == 1) return;
  const double network = network_price(conditions.work, *conditions.currency).value_or(0);
  conditions.budget = std::max(*conditions.budget - network, 0.0) / nodes;
  setting.assumptions.push_back(fmt::format("After {} for the network, the budget leaves {} for each machine",
                                            format_money(network, *conditions.currency),
                                            format_money(*conditions.budget, *conditions.currency)));
}

/// Machines that exist need no design, so only the flags of `estimate` apply.
Exit compare_machines(const Arguments& arguments) {
  const std::vector<Flag> known = estimate_command().flags;
  for (const auto& given : arguments.flags) {
    const std::string& flag = given.first;
    if (std::ranges::count(known, flag, &Flag::name) == 0 && flag != "--format" && flag != "--output" &&
        flag != "--strict")
      throw InputError(
          fmt::format("{} is for one build, and several --from compare machines on a workload. Leave it out.", flag));
  }
  return run_estimate(arguments);
}

Exit run_design(const Arguments& arguments) {
  if (arguments.all("--from").size() > 1) return compare_machines(arguments);
  const Output output = output_of(arguments);
  const bool upgrading = arguments.has("--add-gpus");
  if (upgrading && arguments.has("--gpus")) throw InputError("--gpus and --add-gpus exclude each other. Give one.");
  if (upgrading && !arguments.has("--from") && !arguments.has("--own"))
    throw InputError("--add-gpus needs the machine to add to. Give --from REPORT or --own BUILD.");
  Catalog catalog = load_catalog(currency_of(arguments));
  std::vector<Finding> findings;
  if (const auto quotes = arguments.get("--prices")) findings = apply_quotes(*quotes, catalog, nullptr);
  Setting setting = read_setting(arguments, *catalog.currency, std::nullopt);

  std::optional<Part> named = named_card(arguments, catalog);
  bool simulated = false;
  const MeasuredMachine machine =
      take_report(arguments, named && !upgrading ? named->spec : nullptr, catalog, setting, simulated);
  apply_measured_watts(machine.rates, catalog.parts);
  if (named) named = named_card(arguments, catalog);
  // A new machine has slots and a disk of its own.
  if (auto& measured = setting.conditions.measured; measured && !upgrading)
    measured->pcie = measured->disk = std::nullopt;
  Wishes wishes{.allow_used = arguments.has("--used")};
  if (upgrading) {
    wishes.fixed = machine.parts;
    wishes.ssd_gb = wishes.bulk_gb = 0;
  }
  if (const auto size = arguments.get("--ssd")) wishes.ssd_gb = parse_gb(*size, "--ssd");
  if (const auto size = arguments.get("--bulk")) wishes.bulk_gb = parse_gb(*size, "--bulk");
  if (std::max(wishes.ssd_gb, wishes.bulk_gb) > 64000.0)
    throw InputError("--ssd or --bulk is past the limit of 64 TB. Ask for less.");
  read_own_parts(arguments, catalog, wishes, findings);
  count_cards(arguments, machine, wishes);
  choose_card(named, machine, wishes);
  const Work& work = setting.conditions.work;
  if (const std::string conflict = conflict_in(work, work.parallel.value_or(Parallel::data), wishes.gpus);
      !conflict.empty() && wishes.most_gpus == 0)
    throw InputError(conflict);

  share_budget(setting);
  Plan plan = upgrading ? upgrade(wishes, setting.conditions, catalog) : design(wishes, setting.conditions, catalog);
  if (arguments.has("--nodes") && !upgrading) plan.layouts = layouts_of(plan, wishes, catalog);
  const std::string cards = counted(plan.estimate.setup.cards, "GPU");
  plan.title = fmt::format("gpuplan: {} {}", upgrading ? "an upgrade to" : "a build with", cards);
  plan.simulated = simulated;
  plan.assumptions = setting.assumptions;
  plan.assumptions.push_back(fmt::format("{}{} (--gpus) and {} (--used)", cards,
                                         wishes.most_gpus > 0 ? ", chosen for the work" : "",
                                         wishes.allow_used ? "new or used parts" : "new parts where they are sold"));
  append(plan.findings, findings);
  append(plan.findings, machine.findings);
  return deliver(plan, catalog, arguments, output);
}

Exit run_check(const Arguments& given) {
  const Output output = output_of(given);
  const BuildFile file = read_build_file(given.operands.front());
  Arguments arguments = with_settings(given, file.settings);
  Catalog catalog = load_catalog(currency_of(arguments, file.currency));
  arguments.flags["--currency"] = {catalog.currency->code};
  Build build = resolve(file, catalog);
  if (const auto quotes = arguments.get("--prices")) append(build.findings, apply_quotes(*quotes, catalog, &build));
  // A new region brings its own circuit.
  Setting setting = read_setting(arguments, *catalog.currency, given.has("--region") ? std::nullopt : build.circuit);
  if (file.currency != nullptr && file.currency != catalog.currency && file.currency != &us_dollar())
    setting.assumptions.push_back("Your prices are converted at " + describe_rate(*file.currency));
  std::vector<std::string> dropped;
  for (const auto& saved : file.settings) {
    if (const std::string flag = "--" + saved.first; !arguments.has(flag) && flag != kSavedConfig)
      dropped.push_back(flag);
  }
  if (!dropped.empty()) setting.assumptions.push_back("Saved with the plan, and left out here: " + join(dropped));
  const BuildRig rig(build);
  bool simulated = false;
  const MeasuredMachine machine =
      take_report(arguments, rig[Kind::gpu].empty() ? nullptr : rig.one(Kind::gpu)->spec, catalog, setting, simulated);

  apply_measured_watts(machine.rates, build.parts);
  Plan plan = evaluate(build, setting.conditions, catalog);
  plan.title = "gpuplan: a check of the build";
  plan.simulated = simulated;
  plan.assumptions = setting.assumptions;
  if (rig.count(Kind::gpu) > 1)
    plan.assumptions.push_back(
        fmt::format("{} free between the cards (free_slots_between)", counted(build.free_slots_between, "slot")));
  append(plan.findings, overspending(rig));
  append(plan.findings, machine.findings);
  return deliver(plan, catalog, arguments, output);
}

}  // namespace

Command design_command() {
  std::vector<Flag> flags{
      {"--gpus", "N",
       "How many cards in a machine, from 1 to 8 (default: the report's, the best for a workload, or 1)"},
      {"--from", "REPORT", "Use the GPU model and the rates of a gpubench report. Several compare machines", true},
      {"--gpu", "NAME", "A chip, such as 4090, or a card of the catalog"},
      {"--used", "", "Allow second-hand parts"},
      {"--room-for", "N", "Leave slots, lanes and power for N more cards"},
      {"--add-gpus", "N", "Add N cards to the machine of --from or --own"},
      {"--own", "BUILD", "A build file or parts list of what you already have"},
      {"--ssd", "SIZE", "Fast storage (default: 500G a card, and at least 1T)"},
      {"--bulk", "SIZE", "Hard disk storage for data sets (default: 4T; 0 for none)"},
      {"--extra", "NAME=PRICE", "A plain line item, such as Monitor=300", true}};
  for (const auto& [flag, kind] : kPinFlags)
    flags.push_back({flag, "NAME", "Use this " + title_of(kind) + "; with --add-gpus, the one that you have"});
  append(flags, plan_flags());
  return {"",
          "Designs a deep-learning workstation: parts, power, cooling, speed, and break-even against the cloud.",
          "  gpuplan --gpus 4\n"
          "  gpuplan --gpus 2 --use research --used --budget 5000 --region DE --currency EUR\n"
          "  gpuplan --model llama-3-70b --task generate --precision fp8 --users 16 --context 8k --budget 25000\n"
          "  gpuplan --gpus 4 --from report.json\n"
          "  gpuplan --gpus 2 --nodes 4 --network 25gbe --model bert-large\n"
          "  gpuplan --from report.json --add-gpus 1 --psu 850W --case 'Lancool 216'\n\n"
          "Exit status: 0 done, 1 not feasible, 2 bad input.",
          flags,
          "",
          run_design};
}

Command check_command() {
  std::vector<Flag> flags{{"--from", "REPORT", "Use the measured rates of a gpubench report"}};
  append(flags, plan_flags());
  return {"check",
          "Judge a build file, a plan, or a parts list as CSV",
          "  gpuplan check build.json\n  gpuplan check parts.csv --circuit 230v16a",
          flags,
          "BUILD",
          run_check};
}

}  // namespace planner
