#include "planner/search/alternatives.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "planner/cost/budget.h"
#include "planner/search/design.h"
#include "planner/search/offers.h"
#include "planner/search/variants.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::format_percent;
using reports::Severity;

// An alternative is worth listing if its price, throughput or value differs by this fraction.
constexpr double kNotableDifference = 0.15;
// Builds with the same cards are listed once if their throughput differs by less than this.
constexpr double kSameSpeed = 0.05;

/// Such as ". Warnings: cooling, slots". Empty if no rule gave this answer.
std::string list_rules(const char* heading, const Plan& plan, RuleStatus status) {
  const std::vector<std::string> names = plan.rules_that_answer(status);
  if (names.empty()) return "";
  return fmt::format(". {}: {}", heading, reports::join(names));
}

std::optional<double> vram_gb_per_card(const Plan& plan) {
  return BuildHardware(plan.build).spec_of(Kind::gpu, &Part::gb);
}

bool is_on_risers(const Plan& plan) { return BuildHardware(plan.build).has_case(CaseStyle::open_frame); }

std::string describe_difference(const Plan& plan, const Plan& other, double relative_value) {
  std::vector<std::string> phrases;
  if (plan.total_price > 0.0 && other.total_price)
    phrases.push_back(format_percent(*other.total_price / *plan.total_price) + " of the price");
  const auto throughput = plan.estimate.throughput();
  const auto other_throughput = other.estimate.throughput();
  if (throughput && other_throughput)
    phrases.push_back(format_percent(*other_throughput / *throughput) + " of the throughput");
  phrases.push_back(fmt::format("{:.2f} times the throughput per total cost", relative_value));
  if (const auto gb = vram_gb_per_card(other)) phrases.push_back(fmt::format("{:g} GB per card", *gb));
  if (other.gpu_power_cap_w) phrases.push_back(fmt::format("capped at {:.0f} W", *other.gpu_power_cap_w));
  if (is_on_risers(other)) phrases.emplace_back("on an open frame with risers (--open-frame)");
  return reports::join(phrases) + list_rules("Warnings", other, RuleStatus::warn) +
         list_rules("Not verified", other, RuleStatus::unknown);
}

/// What makes the search rank a build below a sound one.
std::vector<std::string> doubts_about(const Plan& other) {
  std::vector<std::string> doubts;
  if (const auto warnings = other.rules_that_answer(RuleStatus::warn); !warnings.empty())
    doubts.push_back(warnings.front() + " warning");
  const auto unverified = other.rules_that_answer(RuleStatus::unknown);
  if (is_on_risers(other) && !other.conditions.accepts_risers) {
    doubts.emplace_back("risers (--open-frame)");
  } else if (!unverified.empty()) {
    doubts.push_back(unverified.front() + " unverified");
  } else if (std::ranges::any_of(other.build.parts, &Part::unverified)) {
    doubts.emplace_back("imported specs");
  }
  return doubts;
}

std::vector<std::string> new_doubts(const Plan& other, const Plan& plan) {
  std::vector<std::string> doubts = doubts_about(other);
  for (const std::string& shared : doubts_about(plan)) std::erase(doubts, shared);
  return doubts;
}

std::vector<std::string> drawbacks_of(const Plan& other, const Plan& plan) {
  std::vector<std::string> drawbacks = new_doubts(other, plan);
  if (other.estimate.is_below_reading_speed()) drawbacks.emplace_back("slow to read");
  if (other.gpu_power_cap_w && !plan.gpu_power_cap_w) drawbacks.emplace_back("power cap");
  if (const auto gb = vram_gb_per_card(other); gb && gb < vram_gb_per_card(plan))
    drawbacks.push_back(fmt::format("only {:g} GB", *gb));
  return drawbacks;
}

class AlternativeFinder {
 public:
  AlternativeFinder(const Candidate& best, const SearchSpace& space, const Requirements& requirements,
                    const Catalog& catalog, Plan& plan)
      : best_(best), space_(space), requirements_(requirements), catalog_(catalog), plan_(plan) {}

  void add_all() {
    if (plan_.total_price) {
      add_readable();
      add_verified();
      add_cheaper();
      add_faster();
      add_better_value();
    }
    add_other_stack();
  }

 private:
  double notably_lower_price() const { return best_.price * (1 - kNotableDifference); }
  double notably_higher_throughput() const { return best_.throughput * (1 + kNotableDifference); }
  Plan plan_for(const Candidate& found, const OperatingConditions& conditions) const {
    return plan_of(found, requirements_, conditions, catalog_);
  }

  /// Makes the warning's remedy the cheapest build at reading speed, if there is one.
  void add_readable() {
    const auto warning = std::ranges::find(plan_.findings, "below_reading_speed", &reports::Finding::code);
    if (warning == plan_.findings.end()) return;
    OperatingConditions faster = with_budget(plan_.conditions, std::nullopt);
    faster.workload.targets.user_speed = constants().reading_speed;
    const auto found = search(space_, faster, goal_for(Objective::price));
    if (!found) return;
    std::string flags = fmt::format("--tokens-per-second {:g}", constants().reading_speed);
    if (is_within_budget(plan_.conditions, found->price)) {
      add_unless_listed("reading speed", *found, plan_for(*found, faster));
    } else {
      flags += " " + budget_flag(plan_.conditions, found->price);
    }
    warning->remedy = fmt::format("{} finds a build that is fast enough, from {}.", flags,
                                  format_money(found->price, *faster.currency));
  }

  /// Only a search for the lowest price takes a build that a rule cannot verify, when there is another.
  void add_verified() {
    if (requirements_.objective != Objective::price || best_.status != RuleStatus::unknown) return;
    const auto found = search(space_, plan_.conditions, {.objective = Objective::price});
    if (found && found->status == RuleStatus::pass) add_unless_listed("fully checked", *found);
  }

  void add_cheaper() {
    auto found = search(space_, plan_.conditions, {.max_price = notably_lower_price()});
    if (!found) found = search(space_, plan_.conditions, {.max_price = best_.price * 0.99});
    if (found) add_unless_listed("cheaper", *found);
  }

  void add_faster() {
    auto found = search(space_, plan_.conditions, {.min_throughput = notably_higher_throughput()});
    if (!found) found = search(space_, plan_.conditions, {.min_throughput = best_.throughput * 1.01});
    if (found) add_unless_listed("faster", *found);
    if (!found && plan_.conditions.budget) note_faster_over_budget();
  }

  void note_faster_over_budget() {
    const auto next = search(space_, with_budget(plan_.conditions, std::nullopt),
                             {.objective = Objective::price, .min_throughput = notably_higher_throughput()});
    if (!next) return;
    const int cards = next->hardware.count(Kind::gpu) - requirements_.later_gpus;
    plan_.findings.push_back(
        {.code = "faster_over_budget",
         .severity = Severity::note,
         .message = fmt::format("Nothing faster fits the budget. The next step is {} x {}, which is {} faster.", cards,
                                next->hardware[Kind::gpu].back()->name,
                                format_percent(next->throughput / best_.throughput - 1)),
         .remedy = fmt::format("It needs {}.", budget_flag(plan_.conditions, next->price))});
  }

  /// It may be a build that some rules cannot verify, and is listed only if it is clearly better value.
  void add_better_value() {
    if (best_.status != RuleStatus::pass && requirements_.objective == Objective::value) return;
    const auto found = search(space_, plan_.conditions, {.tolerated = RuleStatus::unknown});
    if (!found || found->value < best_.value * (1 + kNotableDifference)) return;
    add_unless_listed("better value", *found);
  }

  /// The default stack can be the only reason for larger or faster cards. This is the build that its flag gives.
  void add_other_stack() {
    const auto variant = other_stack(plan_.conditions.workload);
    if (!variant || !plan_.estimate.machine_model.runs_cuda()) return;
    OperatingConditions changed = plan_.conditions;
    changed.workload = variant->workload;
    const auto found = search(space_, changed, goal_for(requirements_.objective));
    if (!found) return;
    const double relative_value = found->value / best_.value;
    if (found->price > notably_lower_price() && relative_value < 1 + kNotableDifference) return;
    const Plan other = plan_for(*found, changed);
    const char* kind = changed.workload.is_training() ? "leaner stack" : "other engine";
    Alternative& alternative = plan_.alternatives.emplace_back(as_alternative(kind, other));
    std::vector<std::string> drawbacks = drawbacks_of(other, plan_);
    drawbacks.insert(drawbacks.begin(), "needs " + variant->flags);
    alternative.drawbacks = reports::join(drawbacks);
    alternative.reason = "with " + variant->flags;
    alternative.relative_value = relative_value;
  }

  void add_unless_listed(const char* kind, const Candidate& found) {
    add_unless_listed(kind, found, plan_for(found, plan_.conditions));
  }

  void add_unless_listed(const char* kind, const Candidate& found, const Plan& other) {
    Alternative alternative = as_alternative(kind, other);
    const bool has_same_cards = alternative.name == name_of_cards(BuildHardware(plan_.build));
    const bool has_same_speed = std::abs(found.throughput / best_.throughput - 1) < kSameSpeed;
    if (has_same_cards && has_same_speed && other.total_price == plan_.total_price) return;
    const auto is_same = [&alternative](const Alternative& listed) {
      const double ratio = alternative.throughput.value_or(1) / listed.throughput.value_or(1);
      return listed.name == alternative.name && listed.drawbacks == alternative.drawbacks &&
             std::abs(ratio - 1) < kSameSpeed;
    };

    alternative.relative_value = found.value / best_.value;
    alternative.reason = describe_difference(plan_, other, alternative.relative_value);
    std::vector<std::string> drawbacks = drawbacks_of(other, plan_);
    if (plan_.is_beaten_by(alternative) && new_doubts(other, plan_).empty())
      drawbacks.insert(drawbacks.begin(), why_sound_build_lost());
    if (has_same_cards && drawbacks.empty()) drawbacks.emplace_back("other parts");
    alternative.drawbacks = reports::join(drawbacks);
    if (std::ranges::none_of(plan_.alternatives, is_same)) plan_.alternatives.push_back(std::move(alternative));
  }

  const char* why_sound_build_lost() const {
    return requirements_.later_gpus > 0 ? "worse with the later cards" : "costs more to run";
  }

  const Candidate& best_;
  const SearchSpace& space_;
  const Requirements& requirements_;
  const Catalog& catalog_;
  Plan& plan_;
};

}  // namespace

void add_alternatives(const Candidate& best, const SearchSpace& space, const Requirements& requirements,
                      const Catalog& catalog, Plan& plan) {
  AlternativeFinder(best, space, requirements, catalog, plan).add_all();
}

Alternative as_alternative(std::string kind, const Plan& other) {
  return {.kind = std::move(kind),
          .build = other.build,
          .total_price = other.total_price,
          .throughput = other.estimate.throughput(),
          .name = name_of_cards(BuildHardware(other.build))};
}

}  // namespace planner
