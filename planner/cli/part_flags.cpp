#include "planner/cli/part_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/catalog/card_set.h"
#include "planner/cli/flag_values.h"
#include "planner/cli/given_files.h"
#include "planner/cli/work_flags.h"
#include "planner/input/build_file.h"
#include "reports/support/encoding.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

// Lower than the limit for a build file, so that a saved plan can be read back.
constexpr size_t kMaxOwnParts = 1024;
constexpr double kMaxStorageGb = 64000;
constexpr std::array<std::pair<const char*, Kind>, 5> kPinFlags{{{"--cpu", Kind::cpu},
                                                                 {"--motherboard", Kind::motherboard},
                                                                 {"--psu", Kind::psu},
                                                                 {"--cooler", Kind::cooler},
                                                                 {"--case", Kind::computer_case}}};

void read_storage(const Arguments& arguments, Requirements& requirements) {
  if (const auto gb = gb_flag(arguments, "--ssd")) requirements.ssd_gb = gb;
  if (const auto gb = gb_flag(arguments, "--bulk")) requirements.bulk_gb = gb;
  if (std::max(requirements.ssd_gb, requirements.bulk_gb) > kMaxStorageGb)
    throw InputError("--ssd or --bulk is past the limit of 64 TB. Ask for less.");
}

/// The part that a flag such as --cpu names. In an upgrade the user owns it, so it need not be in the catalog.
Part pinned_part(const Arguments& arguments, const std::string& flag, Kind kind, const Catalog& catalog,
                 std::vector<Finding>& findings) {
  const std::string given = arguments.get(flag).value_or("");
  std::string name = given;
  if (kind == Kind::psu && read_number(given)) name += " W";
  BuildFile file{.name = flag, .lines = {{flag, {{"kind", name_of(kind)}, {"name", name}}}}};
  if (!is_upgrade(arguments)) file.name_use = NameUse::part_to_buy;
  const Build build = resolve(file, catalog);
  Part part = build.parts.front();
  part.owned = is_upgrade(arguments);
  const bool is_unknown = !part.spec_source && !part.watts;
  if (is_unknown && !part.owned)
    throw InputError(catalog.find(kind, given, flag).problem + " See `gpuplan catalog list`.");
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

/// The parts of --own replace those of the same kind that the report showed.
void add_owned_parts(std::vector<Part> owned, Requirements& requirements) {
  for (Part& part : owned) part.owned = true;
  std::erase_if(requirements.fixed, [&](const Part& old) {
    return old.owned && old.kind != Kind::other && std::ranges::count(owned, old.kind, &Part::kind) > 0;
  });
  append(requirements.fixed, owned);
}

void read_given_parts(const Arguments& arguments, const Catalog& catalog, Requirements& requirements,
                      std::vector<Finding>& findings) {
  if (const auto path = arguments.get("--own")) {
    const Build owned = resolve(given_build(*path), catalog);
    add_owned_parts(owned.parts, requirements);
    append(findings, owned.findings);
  }
  for (const auto& [flag, kind] : kPinFlags) {
    if (!arguments.has(flag)) continue;
    const Part part = pinned_part(arguments, flag, kind, catalog, findings);
    std::erase_if(requirements.fixed, [&part](const Part& old) { return old.kind == part.kind; });
    requirements.fixed.push_back(part);
  }
  for (const std::string& text : arguments.all("--extra"))
    requirements.fixed.push_back(extra_part(text, *catalog.currency));
  if (requirements.fixed.size() > kMaxOwnParts)
    throw InputError("--extra and --own: past the limit of 1,024 parts. Combine small items into one line.");
}

int count_owned_gpus(const std::vector<Part>& parts) {
  int count = 0;
  for (const Part& part : parts) {
    if (part.kind == Kind::gpu && part.owned) count += part.count;
  }
  return count;
}

void read_gpu_count(const Arguments& arguments, const MeasuredMachine& machine, Requirements& requirements) {
  const int owned = count_owned_gpus(requirements.fixed);
  const int default_count = std::max({1, owned, std::min(machine.cards, kMaxCards)});
  requirements.gpus = count_flag(arguments, "--gpus", 1, kMaxCards).value_or(default_count);
  if (const auto added = count_flag(arguments, "--add-gpus", 1, kMaxCards)) requirements.gpus = owned + *added;
  requirements.later_gpus = count_flag(arguments, "--room-for", 0, kMaxCards - 1).value_or(0);

  const bool count_is_given = arguments.has("--gpus") || is_upgrade(arguments) || machine.cards != 0;
  const bool has_goal = specifies_workload(arguments) || arguments.has("--budget") || arguments.has("--optimize");
  if (!count_is_given && has_goal) requirements.max_gpus = kMaxCards - requirements.later_gpus;
  if (requirements.gpus < owned)
    throw InputError(
        fmt::format("--gpus: {0} is fewer than the {1} GPUs of --own. Give {1} or more.", requirements.gpus, owned));
  if (const int total = requirements.gpus + requirements.later_gpus; total > kMaxCards)
    throw InputError(
        fmt::format("--gpus, --add-gpus and --room-for add up to {} GPUs, past the limit of 8. Ask for fewer.", total));
}

Objective read_objective(const Arguments& arguments, const Targets& targets) {
  const auto name = arguments.get("--optimize");
  if (!name && (targets.any() || is_upgrade(arguments))) return Objective::price;
  if (!name) return arguments.has("--budget") ? Objective::speed : Objective::value;
  const auto objective = static_cast<Objective>(parse_choice(*name, "--optimize", names_of(Objective{})));
  if (is_upgrade(arguments) && objective != Objective::price)
    throw InputError("--optimize: --add-gpus always finds the cheapest upgrade. Leave it out.");
  return objective;
}

/// New GPUs match --gpu, else the report's GPU, else those already owned.
std::optional<Part> card_to_match(const Arguments& arguments, const MeasuredMachine& machine, const Catalog& catalog,
                                  const std::vector<Part>& given_parts) {
  if (arguments.has("--gpu")) return named_card(arguments, catalog);
  if (machine.card) return machine.card;
  const auto owned = std::ranges::find(given_parts, Kind::gpu, &Part::kind);
  if (owned == given_parts.end()) return std::nullopt;
  return *owned;
}

/// Whether any maker's card with the same chip will do: the user named only the chip, or already owns this card.
bool allows_any_maker(const Part& card) {
  if (card.spec == nullptr) return false;
  return card.owned || (card.name == card.spec->name && card.gb == card.spec->vram_gb);
}

void require_card(Part card, Requirements& requirements) {
  if (allows_any_maker(card)) {
    requirements.chip = card.spec;
    return;
  }
  card.owned = false;
  requirements.fixed.push_back(std::move(card));
}

}  // namespace

std::vector<Flag> part_flags() {
  std::vector<Flag> flags{
      {"--gpus", "N", "GPUs per machine, from 1 to 8 (default: as in --from, else the best for the goal, else 1)"},
      with_choices({"--optimize", "GOAL",
                    "value, speed or price (default: price under a target, speed within a budget, else value)"},
                   names_of(Objective{})),
      {"--from", "REPORT", "Use the GPU model and measurements of a gpubench report. Repeat to compare machines", true},
      gpu_flag(),
      {"--used", "", "Allow second-hand parts"},
      {"--room-for", "N", "Leave slots, PCIe lanes and power for N more GPUs"},
      {"--add-gpus", "N", "Add N GPUs to the machine of --from or --own"},
      {"--own", "BUILD", "Build file or parts list of the parts that you already own"},
      {"--ssd", "SIZE", "SSD capacity (default: 500G per GPU, and at least 1T)"},
      {"--bulk", "SIZE", "Hard disk capacity for data sets (default: 4T; 0 for none)"},
      {"--extra", "NAME=PRICE", "Add an item to the parts list, such as Monitor=300", true}};
  for (const auto& [flag, kind] : kPinFlags)
    flags.push_back({flag, "NAME", "Use this " + title_of(kind) + "; with --add-gpus, the one that you own"});
  return flags;
}

bool is_upgrade(const Arguments& arguments) { return arguments.has("--add-gpus"); }

void reject_card_sets(const Arguments& arguments, const Catalog& catalog) {
  const auto text = arguments.get("--gpu");
  if (!text) return;
  const std::vector<Part> cards = parse_card_set(*text, catalog, "--gpu");
  if (cards.empty()) {
    throw InputError(
        "--gpu: a build is designed around a GPU. For the speed of the CPU alone, run `gpuplan estimate --gpu none`; "
        "for a small card with much RAM, give --offload.");
  }
  if (cards.size() > 1) {
    throw InputError(
        "--gpu: a build is designed with one model of card. For a mixed set, run `gpuplan estimate` with the same "
        "--gpu, or list the cards in a build file for `gpuplan check`.");
  }
  if (cards.front().count > 1) {
    throw InputError(fmt::format("--gpu: give the card and its count apart, as in --gpu {} --gpus {}.",
                                 in_quotes(cards.front().name), cards.front().count));
  }
}

int read_whole_machine_count(const Arguments& arguments, const Part& chip) {
  for (const char* flag : {"--room-for", "--add-gpus", "--own", "--ssd", "--bulk", "--extra", "--cpu", "--motherboard",
                           "--psu", "--cooler", "--case", "--ram-speed", "--gpu-layers", "--cpu-moe", "--optimize"}) {
    if (arguments.has(flag))
      throw InputError(fmt::format("{}: the {} comes only in a complete machine. Leave it out.", flag, chip.name));
  }
  const int count = count_flag(arguments, "--gpus", 1, kMaxCards).value_or(1);
  if (count > 1 && chip.spec->vendor != GpuVendor::nvidia) {
    throw InputError(
        fmt::format("--gpus: a machine has only one {}, and clusters of them are not modelled.", chip.name));
  }
  return count;
}

Requirements read_requirements(const Arguments& arguments, const Targets& targets, const MeasuredMachine& machine,
                               const Catalog& catalog, std::vector<Finding>& findings) {
  Requirements requirements{.objective = read_objective(arguments, targets), .allow_used = arguments.has("--used")};
  if (is_upgrade(arguments)) {
    requirements.fixed = machine.parts;
    requirements.ssd_gb = 0;
    requirements.bulk_gb = 0;
  }
  read_storage(arguments, requirements);
  read_given_parts(arguments, catalog, requirements, findings);
  read_gpu_count(arguments, machine, requirements);
  if (const auto card = card_to_match(arguments, machine, catalog, requirements.fixed))
    require_card(*card, requirements);
  return requirements;
}

}  // namespace planner
