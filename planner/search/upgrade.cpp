#include "planner/search/upgrade.h"

#include <algorithm>

#include "planner/search/evaluate.h"
#include "planner/search/reasons.h"
#include "reports/support/text.h"

namespace planner {
namespace {

constexpr std::array kReplaceable{Kind::cpu, Kind::motherboard, Kind::ram,
                                  Kind::psu, Kind::cooler,      Kind::computer_case};

bool is_replaceable(Kind kind) { return std::ranges::count(kReplaceable, kind) > 0; }

Requirements without_replaceable_parts(Requirements requirements) {
  std::erase_if(requirements.fixed, [](const Part& part) { return is_replaceable(part.kind); });
  return requirements;
}

/// A slower CPU would also spare a PSU, but people choose their CPU and fit the rest to it.
double reluctance(Kind kind) {
  if (kind == Kind::cpu) return 3;
  return kind == Kind::motherboard ? 1.5 : 1;
}

/// Adds the catalog's parts as replacements for each owned part. Keeping a part costs nothing, so it stays first.
void allow_replacements(SearchSpace& space, const SearchSpace& replacements, const Requirements& requirements) {
  for (const Kind kind : kReplaceable) {
    if (std::ranges::count(requirements.fixed, kind, &Part::kind) == 0) {
      space[kind] = {Option{}};
    } else {
      for (const Option& option : replacements[kind])
        space[kind].emplace_back(option).price += requirements.replacement_penalty * reluctance(kind);
    }
  }
}

bool is_replaced(const Hardware& hardware, Kind kind) {
  return hardware.one(kind) != nullptr && !hardware.one(kind)->owned;
}

/// A new CPU needs a cooler, and a new platform needs RAM of a known type. Requires new ones where `hardware` has none.
void require_platform_parts(SearchSpace& space, const SearchSpace& replacements, const Hardware& hardware) {
  if (hardware[Kind::cooler].empty() && is_replaced(hardware, Kind::cpu))
    space[Kind::cooler] = replacements[Kind::cooler];
  if (hardware[Kind::ram].empty() || !hardware.one(Kind::ram)->ram_type) space[Kind::ram] = replacements[Kind::ram];
}

/// The machine as it is, with the cards of the search result installed, or the cheapest cards if there is no result.
Hardware unchanged_hardware(const SearchSpace& space, const std::optional<Candidate>& best,
                            const OperatingConditions& conditions) {
  Hardware hardware;
  for (const Kind kind : kSearchOrder) hardware[kind] = space[kind].front().items;
  if (best) hardware[Kind::gpu] = best->hardware[Kind::gpu];
  hardware[Kind::other] = space[Kind::computer_case].front().extras;
  set_spacing_and_power_cap(hardware, conditions);
  return hardware;
}

bool is_about(const Rule& rule, Kind kind) {
  // Rules on the total load read every kind, but are about the PSU.
  if (rule.depends_on.size() == kKinds) return kind == Kind::psu;
  return std::ranges::count(rule.depends_on, kind) > 0;
}

std::string why_replace(Kind kind, const Hardware& unchanged, const OperatingConditions& conditions) {
  std::vector<std::string> reasons;
  for (const Rule& rule : all_rules()) {
    if (!is_about(rule, kind)) continue;
    RuleResult rule_result(/*with_messages=*/true);
    rule.check(unchanged, conditions, rule_result);
    for (const reports::Finding& finding : rule_result.findings) {
      if (finding.severity != reports::Severity::note) reasons.push_back(finding.message);
    }
  }
  if (reasons.empty()) return "It is not compatible with the other new parts.";
  return reports::join(reasons, " ");
}

/// Sets each part's reason, and lists the replacements in `plan.changes`.
void explain_changes(const Hardware& unchanged, Plan& plan) {
  std::vector<std::string>& changes = plan.changes.emplace();
  for (Part& part : plan.build.parts) {
    if (part.owned) {
      part.reason = "Already owned";
    } else if (!is_replaceable(part.kind)) {
      part.reason = "To be added";
    } else if (unchanged[part.kind].empty()) {
      part.reason = "To be added";
      changes.push_back(fmt::format("Add {} x {}, for the new platform.", part.count, part.name));
    } else {
      part.reason = "Replaces the one you have";
      changes.push_back(fmt::format("Replace the {} with {} x {}. {}", title_of(part.kind), part.count, part.name,
                                    why_replace(part.kind, unchanged, plan.conditions)));
    }
  }
}

void ask_for_unknown_parts(const Hardware& hardware, Plan& plan) {
  std::vector<std::string> flags;
  if (hardware[Kind::psu].empty()) flags.emplace_back("--psu (a name, or watts such as 850W)");
  if (hardware[Kind::computer_case].empty()) flags.emplace_back("--case");
  if (hardware[Kind::motherboard].empty()) flags.emplace_back("--motherboard");
  if (flags.empty()) return;
  plan.findings.push_back(
      {.code = "parts_unseen",
       .severity = reports::Severity::warning,
       .message = "Software cannot detect every part, so more may have to change than this plan says.",
       .remedy = "Give " + reports::join(flags) + ", or describe them in a build file with --own."});
}

/// A report does not say what type the RAM is, but the motherboard or the CPU does.
Requirements with_ram_type(Requirements requirements) {
  for (Part& ram : requirements.fixed) {
    if (ram.kind != Kind::ram) continue;
    for (const Part& other : requirements.fixed) {
      if (other.kind != Kind::motherboard && other.kind != Kind::cpu) continue;
      if (!ram.ram_type) ram.ram_type = other.ram_type;
      if (!ram.registered) ram.registered = other.registered;
    }
  }
  return requirements;
}

}  // namespace

Plan upgrade(const Requirements& requirements, const OperatingConditions& conditions, const Catalog& catalog) {
  CatalogOptions options(with_ram_type(requirements), catalog);
  const CatalogOptions replacements(without_replaceable_parts(requirements), catalog);
  allow_replacements(options.space, replacements.space, requirements);

  Goal goal = goal_for(Objective::price);
  auto best = search(options.space, conditions, goal);
  // An upgrade that misses a target is still worth showing, and the plan then reports the miss.
  if (!best && conditions.workload.targets.any()) {
    goal.min_attainment = 0;
    best = search(options.space, conditions, goal);
  }
  // Declared here because the second search's result points into it.
  SearchSpace new_platform = options.space;
  if (best && (is_replaced(best->hardware, Kind::cpu) || is_replaced(best->hardware, Kind::motherboard))) {
    require_platform_parts(new_platform, replacements.space, best->hardware);
    best = search(new_platform, conditions, goal);
  }
  const Hardware unchanged = unchanged_hardware(options.space, best, conditions);
  const Hardware& hardware = best ? best->hardware : unchanged;
  Plan plan = evaluate(build_of(hardware), conditions, catalog);
  add_power_cap_warning(plan);
  ask_for_unknown_parts(hardware, plan);
  explain_changes(unchanged, plan);
  // Only the new cards' throughput pays for the upgrade, so a break-even for the whole machine would mislead.
  plan.cost.withhold_verdict();
  return plan;
}

}  // namespace planner
