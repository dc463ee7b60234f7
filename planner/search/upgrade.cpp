#include "planner/search/upgrade.h"

#include <algorithm>

#include "planner/search/evaluate.h"
#include "planner/search/reasons.h"
#include "reports/support/text.h"

namespace planner {
namespace {

constexpr std::array kReplaceable{Kind::cpu, Kind::motherboard, Kind::ram,
                                  Kind::psu, Kind::cooler,      Kind::computer_case};

constexpr Goal kCheapest{.cheapest = true, .tolerated = Answer::unknown};

bool is_replaceable(Kind kind) { return std::ranges::count(kReplaceable, kind) > 0; }

Wishes without_replaceable_parts(Wishes requirements) {
  std::erase_if(requirements.fixed, [](const Part& part) { return is_replaceable(part.kind); });
  return requirements;
}

/// Adds the catalog's parts as replacements for each owned part. Keeping a part costs nothing, so it stays first.
void allow_replacements(SearchSpace& space, const SearchSpace& replacements, const Wishes& requirements) {
  for (const Kind kind : kReplaceable) {
    if (std::ranges::count(requirements.fixed, kind, &Part::kind) == 0) {
      space[kind] = {Option{}};
    } else {
      space[kind].insert(space[kind].end(), replacements[kind].begin(), replacements[kind].end());
    }
  }
}

bool is_replaced(const Rig& rig, Kind kind) { return rig.one(kind) != nullptr && !rig.one(kind)->owned; }

/// A new CPU needs a cooler, and a new platform needs RAM of a known type. Requires new ones where `rig` has none.
void require_platform_parts(SearchSpace& space, const SearchSpace& replacements, const Rig& rig) {
  if (rig[Kind::cooler].empty() && is_replaced(rig, Kind::cpu)) space[Kind::cooler] = replacements[Kind::cooler];
  if (rig[Kind::ram].empty() || !rig.one(Kind::ram)->ram_type) space[Kind::ram] = replacements[Kind::ram];
}

/// The machine as it is, with the cards of the search result installed, or the cheapest cards if there is no result.
Rig unchanged_rig(const SearchSpace& space, const std::optional<Candidate>& best, const Conditions& conditions) {
  Rig rig;
  for (const Kind kind : kSearchOrder) rig[kind] = space[kind].front().items;
  if (best) rig[Kind::gpu] = best->rig[Kind::gpu];
  rig[Kind::other] = space[Kind::computer_case].front().extras;
  set_spacing_and_power_cap(rig, conditions);
  return rig;
}

bool is_about(const Rule& rule, Kind kind) {
  // Rules on the total load read every kind, but are about the PSU.
  if (rule.reads.size() == kKinds) return kind == Kind::psu;
  return std::ranges::count(rule.reads, kind) > 0;
}

std::string why_replace(Kind kind, const Rig& unchanged, const Conditions& conditions) {
  std::vector<std::string> reasons;
  for (const Rule& rule : all_rules()) {
    if (!is_about(rule, kind)) continue;
    Verdict verdict(/*with_words=*/true);
    rule.judge(unchanged, conditions, verdict);
    for (const reports::Finding& finding : verdict.findings) {
      if (finding.severity != reports::Severity::note) reasons.push_back(finding.message);
    }
  }
  if (reasons.empty()) return "It is not compatible with the other new parts.";
  return reports::join(reasons, " ");
}

/// Sets each part's reason, and lists the replacements in `plan.changes`.
void explain_changes(const Rig& unchanged, Plan& plan) {
  std::vector<std::string>& changes = plan.changes.emplace();
  for (Part& part : plan.build.parts) {
    if (part.owned) {
      part.reason = "Already owned";
    } else if (!is_replaceable(part.kind)) {
      part.reason = "To be added";
    } else {
      part.reason = "Replaces the one you have";
      changes.push_back(fmt::format("Replace the {} with {} x {}. {}", title_of(part.kind), part.count, part.name,
                                    why_replace(part.kind, unchanged, plan.conditions)));
    }
  }
}

void ask_for_unknown_parts(const Rig& rig, Plan& plan) {
  std::vector<std::string> flags;
  if (rig[Kind::psu].empty()) flags.emplace_back("--psu (a name, or watts such as 850W)");
  if (rig[Kind::computer_case].empty()) flags.emplace_back("--case");
  if (rig[Kind::motherboard].empty()) flags.emplace_back("--motherboard");
  if (flags.empty()) return;
  plan.findings.push_back(
      {.code = "parts_unseen",
       .severity = reports::Severity::warning,
       .message = "Software cannot detect every part, so more may have to change than this plan says.",
       .remedy = "Give " + reports::join(flags) + ", or describe them in a build file with --own."});
}

/// A report does not say what type the RAM is, but the motherboard or the CPU does.
Wishes with_ram_type(Wishes requirements) {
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

Plan upgrade(const Wishes& requirements, const Conditions& conditions, const Catalog& catalog) {
  CatalogOptions options(with_ram_type(requirements), catalog);
  const CatalogOptions replacements(without_replaceable_parts(requirements), catalog);
  allow_replacements(options.space, replacements.space, requirements);

  auto best = search(options.space, conditions, kCheapest);
  // Declared here because the second search's result points into it.
  SearchSpace new_platform = options.space;
  if (best && (is_replaced(best->rig, Kind::cpu) || is_replaced(best->rig, Kind::motherboard))) {
    require_platform_parts(new_platform, replacements.space, best->rig);
    best = search(new_platform, conditions, kCheapest);
  }
  const Rig unchanged = unchanged_rig(options.space, best, conditions);
  const Rig& rig = best ? best->rig : unchanged;
  Plan plan = evaluate(build_of(rig), conditions, catalog);
  add_power_cap_warning(plan);
  ask_for_unknown_parts(rig, plan);
  explain_changes(unchanged, plan);
  // Only the new cards' throughput pays for the upgrade, so a break-even for the whole machine would mislead.
  plan.cost.withhold_verdict();
  return plan;
}

}  // namespace planner
