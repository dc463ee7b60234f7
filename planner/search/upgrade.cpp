#include "planner/search/upgrade.h"

#include <algorithm>

#include "planner/search/evaluate.h"
#include "planner/search/reasons.h"
#include "reports/support/text.h"

namespace planner {
namespace {

constexpr std::array kReplaceable{Kind::cpu, Kind::motherboard, Kind::ram,
                                  Kind::psu, Kind::cooler,      Kind::computer_case};

/// Lets the catalog stand in for each owned part. Keeping a part costs nothing, so it comes first.
void allow_replacements(Space& kept, const Space& catalog, const Wishes& wishes) {
  for (const Kind kind : kReplaceable) {
    if (std::ranges::none_of(wishes.fixed, [&](const Part& part) { return part.kind == kind; })) {
      kept[kind] = {Option{}};
      continue;
    }
    kept[kind].insert(kept[kind].end(), catalog[kind].begin(), catalog[kind].end());
  }
}

/// The machine as it is, with the new cards put in.
Rig unchanged_rig(const Space& space, Items cards) {
  Rig rig;
  for (const Kind kind : kSearchOrder) rig[kind] = kind == Kind::gpu ? cards : Items(space[kind].front().items);
  rig[Kind::other] = space[Kind::computer_case].front().extras;
  return rig;
}

std::string why_replace(Kind kind, const Rig& unchanged, const Conditions& conditions) {
  std::vector<std::string> reasons;
  for (const Rule& rule : all_rules()) {
    // Rules on the whole load read every kind, but are about the PSU.
    const bool about_it = rule.reads.size() == kKinds ? kind == Kind::psu : std::ranges::count(rule.reads, kind) > 0;
    Verdict verdict(true);
    if (about_it) rule.judge(unchanged, conditions, verdict);
    for (const reports::Finding& finding : verdict.findings) {
      if (finding.severity != reports::Severity::note) reasons.push_back(finding.message);
    }
  }
  return reasons.empty() ? "It does not go with the other new parts." : reports::join(reasons, " ");
}

void ask_for_unseen_parts(const Rig& rig, Plan& plan) {
  std::vector<std::string> flags;
  if (rig[Kind::psu].empty()) flags.emplace_back("--psu (a name, or watts such as 850W)");
  if (rig[Kind::computer_case].empty()) flags.emplace_back("--case");
  if (rig[Kind::motherboard].empty()) flags.emplace_back("--motherboard");
  if (flags.empty()) return;
  plan.findings.push_back({"parts_unseen", reports::Severity::warning, std::nullopt,
                           "Software cannot see every part, so more may have to change than this plan says.",
                           "Give " + reports::join(flags) + ", or describe them in a build file with --own."});
}

/// A report does not say what type the RAM is, but the board or the CPU that runs it does.
Wishes with_ram_type(Wishes wishes) {
  for (Part& ram : wishes.fixed) {
    for (const Part& other : wishes.fixed) {
      if (ram.kind != Kind::ram || (other.kind != Kind::motherboard && other.kind != Kind::cpu)) continue;
      if (!ram.ram_type) ram.ram_type = other.ram_type;
      if (!ram.registered) ram.registered = other.registered;
    }
  }
  return wishes;
}

bool is_replaced(const Rig& rig, Kind kind) { return rig.one(kind) != nullptr && !rig.one(kind)->owned; }

}  // namespace

Plan upgrade(const Wishes& wishes, const Conditions& conditions, const Catalog& catalog) {
  Choices kept(with_ram_type(wishes), catalog);
  Wishes afresh = wishes;
  std::erase_if(afresh.fixed, [](const Part& part) { return std::ranges::count(kReplaceable, part.kind) > 0; });
  const Choices replacements(afresh, catalog);
  allow_replacements(kept.space, replacements.space, wishes);

  constexpr Goal kCheapest{.cheapest = true, .tolerated = Answer::unknown};
  auto best = search(kept.space, conditions, kCheapest);
  // A new platform needs a cooler, and RAM that is known to suit it.
  Space new_platform = kept.space;
  if (best && (is_replaced(best->rig, Kind::cpu) || is_replaced(best->rig, Kind::motherboard))) {
    if (best->rig[Kind::cooler].empty() && is_replaced(best->rig, Kind::cpu))
      new_platform[Kind::cooler] = replacements.space[Kind::cooler];
    if (best->rig[Kind::ram].empty() || !best->rig.one(Kind::ram)->ram_type)
      new_platform[Kind::ram] = replacements.space[Kind::ram];
    best = search(new_platform, conditions, kCheapest);
  }
  Rig unchanged = unchanged_rig(kept.space, best ? best->rig[Kind::gpu] : Items(kept.space[Kind::gpu].front().items));
  complete_rig(unchanged, conditions);
  const Rig& rig = best ? best->rig : unchanged;
  Plan plan = evaluate(build_of(rig), conditions, catalog);
  announce_power_cap(plan);
  ask_for_unseen_parts(rig, plan);
  std::vector<std::string>& changes = plan.changes.emplace();
  for (Part& part : plan.build.parts) {
    part.reason = part.owned ? "Already owned" : "To be added";
    if (part.owned || std::ranges::count(kReplaceable, part.kind) == 0) continue;
    part.reason = "Replaces the one you have";
    changes.push_back(fmt::format("Replace the {} with {} x {}. {}", title_of(part.kind), part.count, part.name,
                                  why_replace(part.kind, unchanged, conditions)));
  }
  // Only the new cards' work pays for the upgrade, which the whole machine's break-even would hide.
  plan.cost.withhold_verdict();
  return plan;
}

}  // namespace planner
