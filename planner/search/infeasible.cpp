#include "planner/search/infeasible.h"

#include <algorithm>

#include "planner/cost/budget.h"
#include "planner/search/alternatives.h"
#include "planner/search/design.h"
#include "planner/search/evaluate.h"
#include "planner/search/smallest_change.h"
#include "planner/search/speed_checks.h"
#include "planner/search/variants.h"
#include "planner/workload/targets.h"

namespace planner {
namespace {

using reports::Finding;
using reports::Severity;

Requirements with_used_parts(Requirements requirements) {
  requirements.allow_used = true;
  return requirements;
}

/// Makes this error the first finding. If a rule has reported the same code, the two are merged.
void put_error_first(Plan& plan, const std::string& code, const std::string& message, const std::string& remedy) {
  Finding error{.code = code, .severity = Severity::error, .message = message, .remedy = remedy};
  if (const auto same = std::ranges::find(plan.findings, code, &Finding::code); same != plan.findings.end()) {
    error.message += " " + same->message;
    plan.findings.erase(same);
  }
  plan.findings.insert(plan.findings.begin(), error);
}

/// Such as ", or allow --used, or ask for --gpus 2". Empty if nothing brings a build within the budget.
std::string ways_within_budget(const InfeasibleRequest& request) {
  std::string ways;
  if (!request.requirements.allow_used && request.is_feasible_with(with_used_parts(request.requirements)))
    ways += ", or allow --used";
  Requirements without_disk = request.requirements;
  without_disk.bulk_gb = 0;
  if (request.is_feasible_with(without_disk)) ways += ", or leave out the hard disk with --bulk 0";
  Requirements smaller = request.requirements;
  for (int gpus = request.requirements.gpus - 1; gpus > 0; --gpus) {
    smaller.gpus = gpus;
    if (request.is_feasible_with(smaller)) return ways + fmt::format(", or ask for --gpus {}", gpus);
  }
  return ways;
}

/// Adds the best builds within the budget for a variant of the workload that needs less VRAM, or from used parts.
void add_alternatives_within_budget(const InfeasibleRequest& request, Plan& plan) {
  std::vector<std::string> listed_flags;
  const auto add = [&](const std::string& flags, const Requirements& requirements,
                       const OperatingConditions& conditions) {
    const auto has_same_flag = [&flags](const std::string& listed) { return set_same_flag(listed, flags); };
    if (std::ranges::any_of(listed_flags, has_same_flag)) return;
    const CatalogOptions options(requirements, request.catalog);
    const auto found = search(options.space, conditions, goal_for(requirements.objective));
    if (!found) return;
    listed_flags.push_back(flags);
    const Plan other = plan_of(*found, requirements, conditions, request.catalog);
    Alternative& alternative = plan.alternatives.emplace_back(as_alternative("within budget", other));
    alternative.reason = "with " + flags;
    alternative.drawbacks = "needs " + flags;
  };
  for (const Variant& variant : memory_saving_variants(request.conditions.workload)) {
    OperatingConditions changed = request.conditions;
    changed.workload = variant.workload;
    add(variant.flags, request.requirements, changed);
  }
  if (!request.requirements.allow_used) add("--used", with_used_parts(request.requirements), request.conditions);
}

/// The cheapest feasible build, if the budget is the only obstacle.
std::optional<Plan> plan_over_budget(const InfeasibleRequest& request) {
  if (!request.conditions.budget) return std::nullopt;
  const auto cheapest = search(request.space, with_budget(request.conditions, std::nullopt), kCheapestFeasible);
  if (!cheapest) return std::nullopt;
  Plan plan = plan_of(*cheapest, request.requirements, request.conditions, request.catalog);
  const Workload& workload = request.conditions.workload;
  const char* message = "No build fits the budget. This is the cheapest feasible one.";
  if (workload.is_serving() && !workload.may_use_host_ram())
    message = "No build that holds the model in VRAM fits the budget. This is the cheapest one.";
  if (workload.targets.any()) message = "No build fits the budget. This is the cheapest that meets the target.";
  plan.objective = Objective::price;
  put_error_first(
      plan, "over_budget", message,
      fmt::format("Give {}{}.", budget_flag(request.conditions, cheapest->price), ways_within_budget(request)));
  add_alternatives_within_budget(request, plan);
  return plan;
}

/// Evaluates only the cards and the parts that the user fixed, so that the rules show what is wrong with them.
/// It uses the cheapest cards if `preferred_card` is not among the options.
Plan partial_plan(const InfeasibleRequest& request, const Part* preferred_card) {
  Hardware hardware;
  for (const Option& option : request.space[Kind::gpu]) {
    // If several options have the preferred card, the last has the most of it.
    if (hardware[Kind::gpu].empty() || option.items.back().part == preferred_card) hardware[Kind::gpu] = option.items;
  }
  Build build = build_of(hardware);
  std::ranges::copy_if(request.requirements.fixed, std::back_inserter(build.parts),
                       [](const Part& part) { return part.kind != Kind::gpu; });
  Plan plan = evaluate(build, request.conditions, request.catalog);
  // The build is incomplete on purpose, so its missing parts, its price and its break-even mean nothing.
  std::erase_if(plan.findings,
                [](const Finding& finding) { return finding.code == "unknown" || finding.code == "over_budget"; });
  plan.cost.withhold_verdict();
  plan.is_partial = true;
  return plan;
}

Plan plan_that_shows_the_problem(const InfeasibleRequest& request, const Relaxation& relaxed, const Candidate& found) {
  // On the original circuit, the build that was found shows the overload. After any other relaxation it is no longer
  // what the user asked for.
  if (relaxed.code == "circuit_overload")
    return plan_of(found, request.requirements, request.conditions, request.catalog);
  return partial_plan(request, found.hardware[Kind::gpu].back().part);
}

/// A sentence to append to the remedy, which suggests a different request. It may be empty.
std::string further_suggestion(const InfeasibleRequest& request) {
  if (std::ranges::any_of(request.requirements.fixed, &Part::owned))
    return " To let gpuplan replace parts that you own, use --add-gpus.";
  const reports::GpuSpec* chip = request.requirements.chip;
  if (chip == nullptr) return "";
  for (const reports::GpuSpec& spec : reports::gpu_specs()) {
    const bool is_low_power_version = spec.name.starts_with(chip->name + " ") && spec.tdp_w < chip->tdp_w;
    if (!is_low_power_version || spec.sms != chip->sms) continue;
    Requirements other = request.requirements;
    other.chip = &spec;
    if (request.is_feasible_with(other))
      return fmt::format(" Or choose the {}, which draws {:.0f} W.", spec.name, spec.tdp_w);
  }
  return "";
}

/// What would meet the targets, as a sentence with a space after it. Empty if nothing does.
std::string way_to_meet_targets(const InfeasibleRequest& request) {
  const OperatingConditions no_budget = with_budget(request.conditions, std::nullopt);
  if (const auto found = search(request.space, no_budget, kCheapestFeasible)) {
    return fmt::format("To meet it, give {}{}. ", budget_flag(request.conditions, found->price),
                       ways_within_budget(request));
  }
  const auto way = smallest_change(request, no_budget);
  if (!way) return "";
  const double price = cluster_price(way->relaxed.conditions, way->found.price);
  return fmt::format("To meet it: {}, for {}. ", describe_change(*way), format_money(price, *no_budget.currency));
}

/// The build within the budget that comes nearest, if any runs the workload at all.
std::optional<Plan> plan_that_misses_targets(const InfeasibleRequest& request) {
  const Workload& workload = request.conditions.workload;
  if (!workload.targets.any()) return std::nullopt;
  const auto nearest = search_nearest(request.space, request.conditions);
  if (!nearest) return std::nullopt;
  Plan plan = plan_of(*nearest, request.requirements, request.conditions, request.catalog);
  plan.objective = Objective::attainment;
  const char* message = request.conditions.budget ? "No build within the budget meets the target. This is the nearest."
                                                  : "No build meets the target. This is the nearest.";
  put_error_first(
      plan, "target_missed", message,
      fmt::format("{}This build meets {}.", way_to_meet_targets(request), reachable_targets(workload, plan.estimate)));
  return plan;
}

/// For a budget that buys nothing, and targets that no budget meets.
std::optional<Plan> plan_over_budget_and_too_slow(const InfeasibleRequest& request) {
  if (!request.conditions.budget || !request.conditions.workload.targets.any()) return std::nullopt;
  const auto nearest = search_nearest(request.space, with_budget(request.conditions, std::nullopt));
  if (!nearest) return std::nullopt;
  Plan plan = plan_of(*nearest, request.requirements, request.conditions, request.catalog);
  plan.objective = Objective::attainment;
  const std::string remedy =
      fmt::format("This build needs {} {}.", reachable_targets(request.conditions.workload, plan.estimate),
                  budget_flag(request.conditions, nearest->price));
  put_error_first(plan, "over_budget", "No build that runs the workload fits the budget.", "");
  put_error_first(plan, "target_missed", "No build meets the target at any price. This is the nearest.", remedy);
  return plan;
}

std::optional<Plan> plan_with_smallest_change(const InfeasibleRequest& request) {
  OperatingConditions conditions = with_budget(request.conditions, std::nullopt);
  auto way = smallest_change(request, conditions);
  if (!way && conditions.workload.targets.any()) {
    conditions.workload = without_targets(conditions.workload);
    way = smallest_change(request, conditions);
  }
  if (!way) return std::nullopt;
  Plan plan = plan_that_shows_the_problem(request, way->relaxed, way->found);
  // Alone, their remedies would not make it feasible.
  std::erase_if(plan.findings, [](const Finding& finding) {
    return finding.code == "over_budget" || finding.code == "target_missed";
  });
  put_error_first(
      plan, way->relaxed.code, "No build is feasible. The limiting factor is " + way->relaxed.constraint + ".",
      fmt::format("The smallest change that helps: {}.{}", describe_change(*way), further_suggestion(request)));
  return plan;
}

/// Null if the space has no cards.
const Part* card_with_most_vram(const SearchSpace& space) {
  const std::vector<Option>& options = space[Kind::gpu];
  if (options.empty()) return nullptr;
  const auto vram_gb = [](const Option& option) { return option.items.back()->gb; };
  return std::ranges::max_element(options, {}, vram_gb)->items.back().part;
}

}  // namespace

Plan explain_infeasible(const SearchSpace& space, const Requirements& requirements,
                        const OperatingConditions& conditions, const Catalog& catalog) {
  const InfeasibleRequest request{space, requirements, conditions, catalog};
  for (const auto explain :
       {plan_that_misses_targets, plan_over_budget, plan_over_budget_and_too_slow, plan_with_smallest_change}) {
    if (auto plan = explain(request)) return *std::move(plan);
  }
  Plan plan = partial_plan(request, card_with_most_vram(space));
  put_error_first(plan, "no_build", "No build is feasible, and no single change helps.",
                  "Fix the errors that follow, or pin fewer parts." + further_suggestion(request));
  return plan;
}

}  // namespace planner
