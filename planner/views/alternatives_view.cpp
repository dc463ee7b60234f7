// What a plan says of other machines than its own.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "planner/views/labels.h"
#include "planner/views/plan_summary.h"
#include "planner/views/sections.h"
#include "reports/support/text.h"
#include "reports/support/unicode.h"

namespace planner {
namespace {

using namespace reports;

std::string alternative_title(const Alternative& alternative) {
  return upper(alternative.kind.substr(0, 1)) + alternative.kind.substr(1);
}

std::string alternative_text(const Alternative& alternative, const OperatingConditions& conditions) {
  std::string text = alternative.recipe ? alternative.name : gpus_text(alternative.build);
  text += " for " + price_text(alternative.total_price, *conditions.currency);
  if (alternative.throughput) text += " and " + rate_text(conditions.workload, *alternative.throughput);
  return text + ": " + alternative.reason;
}

/// Lower comes first. Those that put the plan in doubt lead, and a kind of machine comes before a second of its kind.
std::pair<int, double> prominence(const Alternative& alternative, const Plan& plan) {
  if (plan.is_beaten_by(alternative)) return {0, -alternative.relative_value};
  if (alternative.kind == "reading speed" || alternative.kind == "fully checked") return {1, 0};
  const auto first_of_kind = std::ranges::find(plan.alternatives, alternative.kind, &Alternative::kind);
  if (&*first_of_kind != &alternative) return {3, -alternative.relative_value};
  return {2, -alternative.relative_value};
}

/// The drawbacks that weigh least are left out if the line has no room for them.
std::string alternative_line(const Alternative& alternative, const Plan& plan) {
  constexpr size_t kWidth = 94;
  std::string text = alternative.name + ": " + purchase_text(plan, alternative.build, alternative.total_price);
  if (alternative.throughput) text += ", " + rate_text(plan.conditions.workload, *alternative.throughput);
  if (alternative.drawbacks.empty()) return text + "; " + alternative.kind;
  std::string separator = "; ";
  if (alternative.kind == "cheaper" || alternative.kind == "faster") separator += alternative.kind + ", but ";
  if (plan.is_feasible() && plan.is_beaten_by(alternative)) separator = "; passed over: ";
  std::string drawbacks = alternative.drawbacks;
  while (display_width(text) + separator.size() + display_width(drawbacks) > kWidth &&
         drawbacks.find(',') != std::string::npos)
    drawbacks.erase(drawbacks.rfind(','));
  return text + separator + drawbacks;
}

void add_alternative(const Alternative& alternative, const OperatingConditions& conditions, Facts& facts) {
  facts.rows.emplace_back(alternative_title(alternative), alternative_text(alternative, conditions));
  if (alternative.recipe) facts.rows.emplace_back("", alternative.recipe->command_line());
}

}  // namespace

Facts machines_instead(const Plan& plan) {
  Facts facts;
  for (const Alternative& alternative : plan.alternatives) {
    if (alternative.recipe) add_alternative(alternative, plan.conditions, facts);
  }
  return facts;
}

std::vector<Alternative> best_alternatives(const Plan& plan, size_t count) {
  std::vector<const Alternative*> ranked;
  ranked.reserve(plan.alternatives.size());
  for (const Alternative& alternative : plan.alternatives) ranked.push_back(&alternative);
  std::ranges::stable_sort(ranked, {},
                           [&plan](const Alternative* alternative) { return prominence(*alternative, plan); });
  std::vector<Alternative> best;
  for (const Alternative* alternative : ranked) {
    if (best.size() < count) best.push_back(*alternative);
  }
  return best;
}

Facts alternative_lines(const std::vector<Alternative>& alternatives, const Plan& plan) {
  Facts facts;
  for (const Alternative& alternative : alternatives)
    facts.rows.emplace_back("Or", alternative_line(alternative, plan));
  return facts;
}

void add_alternatives(const Plan& plan, Document& document) {
  // When the plan is not feasible, the summary lists them.
  if (plan.alternatives.empty() || !plan.is_feasible()) return;
  Facts facts;
  for (const Alternative& alternative : plan.alternatives) {
    Alternative explained = alternative;
    if (plan.is_beaten_by(alternative))
      explained.reason = fmt::format("passed over: {}. It has {}", alternative.drawbacks, alternative.reason);
    add_alternative(explained, plan.conditions, facts);
  }
  document.add(Heading{"Alternatives"});
  document.add(std::move(facts));
}

}  // namespace planner
