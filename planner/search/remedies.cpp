#include "planner/search/remedies.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/search/evaluate.h"
#include "planner/search/upgrade.h"
#include "reports/support/text.h"

namespace planner {
namespace {

constexpr double kMoreThanAnyPart = 1e7;

Requirements keeping(const Build& build) {
  Requirements requirements{.gpus = BuildHardware(build).count(Kind::gpu),
                            .allow_used = std::ranges::any_of(build.parts, &Part::used),
                            .ssd_gb = 0,
                            .bulk_gb = 0,
                            .replacement_penalty = kMoreThanAnyPart,
                            .fixed = build.parts};
  for (size_t i = 0; i < build.parts.size(); ++i) {
    requirements.fixed[i].owned = true;
    // The search copies the parts, and this tells which one a copy is.
    requirements.fixed[i].spec_source = std::to_string(i);
  }
  return requirements;
}

void add_part(const Part& chosen, const Build& original, Remedied& remedied) {
  if (!chosen.owned) {
    remedied.build.parts.push_back(chosen);
    if (chosen.kind == Kind::other) remedied.changes.push_back(fmt::format("Add {} x {}.", chosen.count, chosen.name));
    return;
  }
  Part& kept = remedied.build.parts.emplace_back(original.parts.at(std::stoul(chosen.spec_source.value_or(""))));
  if (chosen.power_cap_w == kept.power_cap_w) return;
  kept.power_cap_w = chosen.power_cap_w;
  remedied.changes.push_back(
      fmt::format("Cap each {0} at {1:.0f} W, with `sudo nvidia-smi -pl {1:.0f}` after every boot.",
                  kept.name.empty() ? "card" : kept.name, kept.power_cap_w.value_or(0)));
}

}  // namespace

Remedied apply_remedies(const Build& build, const OperatingConditions& conditions, const Catalog& catalog) {
  const Plan given = evaluate(build, with_budget(conditions, std::nullopt), catalog);
  const auto is_faulted = [](const RuleAnswer& rule) { return rule.status >= RuleStatus::warn; };
  if (given.is_whole_machine || BuildHardware(build).count(Kind::gpu) == 0 ||
      std::ranges::none_of(given.rules, is_faulted))
    return {build};

  OperatingConditions wanted = given.conditions;
  // No other part mends a lack of VRAM, and the search would give up on the rest.
  if (given.estimate.fit.fits == false) wanted.workload = default_workload();
  // New RAM is no smaller than the old, if the catalog has that much.
  OperatingConditions with_same_ram = wanted;
  with_same_ram.ram_gb = std::max(wanted.ram_gb, BuildHardware(build).total(Kind::ram, &Part::gb));
  Plan mended = upgrade(keeping(build), with_same_ram, catalog);
  if (!mended.is_feasible()) mended = upgrade(keeping(build), wanted, catalog);

  Remedied remedied{
      .build = {.circuit = build.circuit, .free_slots_between = build.free_slots_between, .findings = build.findings},
      .changes = mended.changes.value_or(std::vector<std::string>())};
  for (const Part& part : mended.build.parts) add_part(part, build, remedied);
  if (mended.build.free_slots_between != build.free_slots_between && mended.is_feasible()) {
    remedied.build.free_slots_between = mended.build.free_slots_between;
    remedied.changes.push_back(
        fmt::format("Leave {} free between the cards.", reports::counted(mended.build.free_slots_between, "slot")));
  }
  if (remedied.changes.empty()) return {build};
  return remedied;
}

}  // namespace planner
