#include "planner/search/design.h"

#include <algorithm>
#include <cmath>

#include "planner/search/evaluate.h"
#include "planner/search/infeasible.h"
#include "planner/search/reasons.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::Severity;

// An alternative is worth a look if it differs by this much.
constexpr double kNotableShare = 0.15;

/// The search sizes the machine for all its cards. This takes out those to be bought later.
Build build_for_today(Rig rig, const Wishes& wishes, const Conditions& conditions) {
  if (wishes.later_gpus == 0) return build_of(rig);
  std::vector<Item> cards(rig[Kind::gpu].begin(), rig[Kind::gpu].end());
  cards.back().count -= wishes.later_gpus;
  if (cards.back().count <= 0) cards.pop_back();
  rig[Kind::gpu] = cards;
  complete_rig(rig, conditions);
  return build_of(rig);
}

Alternative alternative_of(const char* kind, const Candidate& other, const Candidate& best, const Plan& plan,
                           const Wishes& wishes, const Catalog& catalog) {
  const Plan judged = evaluate(build_for_today(other.rig, wishes, plan.conditions), plan.conditions, catalog);
  Alternative alternative{kind, "", judged.build, judged.total_price};
  alternative.throughput = judged.estimate.throughput();
  alternative.relative_value = other.value / best.value;
  std::vector<std::string> words;
  if (plan.total_price > 0.0 && judged.total_price)
    words.push_back(reports::format_percent(*judged.total_price / *plan.total_price) + " of the price");
  if (plan.estimate.prediction && alternative.throughput)
    words.push_back(reports::format_percent(*alternative.throughput / plan.estimate.prediction->throughput()) +
                    " of the speed");
  words.push_back(fmt::format("{:.2f} times the work for the total cost", alternative.relative_value));
  if (const auto gb = other.rig.one(Kind::gpu)->gb) words.push_back(fmt::format("{:g} GB a card", *gb));

  if (judged.gpu_power_cap_w) words.push_back(fmt::format("capped at {:.0f} W", *judged.gpu_power_cap_w));
  if (other.rig.has_case(CaseStyle::open_frame)) words.emplace_back("on an open frame with risers (--open-frame)");
  alternative.reason = reports::join(words);
  for (const auto& [answer, heading] :
       {std::pair(Answer::warn, ". Warnings: "), std::pair(Answer::unknown, ". Not verified: ")}) {
    std::vector<std::string> rules;
    for (const RuleAnswer& rule : judged.rules) {
      if (rule.answer == answer) rules.push_back(rule.rule);
    }
    if (!rules.empty()) alternative.reason += heading + reports::join(rules);
  }
  return alternative;
}

void add_alternatives(const Candidate& best, const Choices& choices, const Wishes& wishes, const Catalog& catalog,
                      Plan& plan) {
  if (!plan.total_price) return;
  const auto offer = [&](const char* kind, const std::vector<Goal>& goals) {
    for (const Goal& goal : goals) {
      const auto other = search(choices.space, plan.conditions, goal);
      if (!other || (goal.tolerated == Answer::unknown && other->value < best.value * (1 + kNotableShare))) continue;
      const Alternative found = alternative_of(kind, *other, best, plan, wishes, catalog);
      const auto same = [&](const Alternative& listed) {
        return listed.total_price == found.total_price && listed.throughput == found.throughput;
      };
      if (std::ranges::none_of(plan.alternatives, same)) plan.alternatives.push_back(found);
      return;
    }
  };
  offer("cheaper", {{.most_price = best.price * (1 - kNotableShare)}, {.most_price = best.price * 0.99}});
  offer("faster",
        {{.least_throughput = best.throughput * (1 + kNotableShare)}, {.least_throughput = best.throughput * 1.01}});
  if (plan.conditions.budget && std::ranges::count(plan.alternatives, "faster", &Alternative::kind) == 0) {
    if (const auto next = search(choices.space, with_budget(plan.conditions, std::nullopt),
                                 {.cheapest = true, .least_throughput = best.throughput * (1 + kNotableShare)})) {
      plan.findings.push_back(
          {"faster_over_budget", Severity::note, std::nullopt,
           fmt::format("Nothing faster fits the budget. The next step is {} x {}, which is {} faster.",
                       next->rig.count(Kind::gpu) - wishes.later_gpus, next->rig[Kind::gpu].back()->name,
                       reports::format_percent(next->throughput / best.throughput - 1)),
           fmt::format("It takes --budget {:.0f}.", std::ceil(next->price))});
    }
  }
  if (best.answer == Answer::pass) offer("better value", {{.tolerated = Answer::unknown}});
}

/// The default training stack is the hungriest, and can be all that calls for larger cards.
void add_leaner_stack(const Candidate& best, const Choices& choices, const Wishes& wishes, const Catalog& catalog,
                      Plan& plan) {
  Conditions lean = plan.conditions;
  if (!lean.work.is_training() || lean.work.stack != Stack::transformers || lean.work.network.family != Family::decoder)
    return;
  lean.work = with_stack(lean.work, Stack::torchtune);
  const auto found = search(choices.space, lean, {.most_price = best.price * (1 - kNotableShare)});
  if (!found) return;
  const Plan other = plan_of(*found, wishes, lean, catalog);
  plan.alternatives.push_back({"leaner stack", "with --stack torchtune", other.build, other.total_price,
                               other.estimate.throughput(), found->value / best.value});
}

}  // namespace

Plan plan_of(const Candidate& candidate, const Wishes& wishes, const Conditions& conditions, const Catalog& catalog) {
  Plan plan = evaluate(build_for_today(candidate.rig, wishes, conditions), conditions, catalog);
  give_reasons(plan, wishes);
  announce_power_cap(plan);
  if (wishes.later_gpus > 0) {
    const auto& cap = candidate.rig.power_cap_w;
    plan.findings.push_back({"room_for_cards", Severity::note, std::nullopt,
                             fmt::format("The slots, lanes, RAM and PSU are sized for {} of the same kind.",
                                         reports::counted(wishes.later_gpus, "more card")),
                             cap ? fmt::format("With all of them in, cap each card at {:.0f} W.", *cap)
                                 : "They will need no other change."});
  }
  return plan;
}

Plan design(const Wishes& wishes, const Conditions& conditions, const Catalog& catalog) {
  const Choices choices(wishes, catalog);
  const auto best = search(choices.space, conditions, {});
  if (!best) return nearest_plan(choices, wishes, conditions, catalog);
  Plan plan = plan_of(*best, wishes, conditions, catalog);
  add_alternatives(*best, choices, wishes, catalog, plan);
  add_leaner_stack(*best, choices, wishes, catalog, plan);
  return plan;
}

}  // namespace planner
