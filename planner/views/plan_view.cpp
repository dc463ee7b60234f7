#include <fmt/core.h>

#include <algorithm>

#include "planner/views/labels.h"
#include "planner/views/plan_summary.h"
#include "planner/views/sections.h"
#include "planner/views/views.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

bool has_part(const Build& build, Kind kind) { return std::ranges::count(build.parts, kind, &Part::kind) > 0; }

/// Text shows the banner for a check, and for a plan that is not feasible.
void add_banner(const Plan& plan, Document& document) {
  Banner banner = plan_banner(plan);
  if (plan.is_feasible() && !plan.is_given) return document.add_html_only(std::move(banner));
  const Facts instead = plan.is_feasible() ? Facts{} : machines_instead(plan);
  if (!plan.is_feasible()) banner.text += " See Findings.";
  if (!instead.rows.empty()) banner.text += " These machines do run the workload:";
  document.add(std::move(banner));
  if (!instead.rows.empty()) document.add(instead);
  add_needed_facts(plan, document);
}

Facts summary_facts(const Plan& plan) {
  Facts summary = answer_facts(plan);
  append_rows(summary, jobs_facts(plan.jobs, /*in_one_row=*/false));
  append_rows(summary, running_facts(plan));
  std::vector<Alternative> best = best_alternatives(plan, plan.is_feasible() ? 2 : plan.alternatives.size());
  // The banner has listed these.
  if (!plan.is_feasible())
    std::erase_if(best, [](const Alternative& alternative) { return alternative.recipe.has_value(); });
  append_rows(summary, alternative_lines(best, plan));
  return summary;
}

std::string parts_legend(const Build& build) {
  std::string legend;
  if (std::ranges::any_of(build.parts, [](const Part& part) { return part.price_estimated && !part.owned; }))
    legend = "~ marks an estimated price. ";
  std::vector<std::string> estimates;
  for (const Part& part : build.parts) {
    if (!part.estimated.empty()) estimates.push_back(fmt::format("{} ({})", title_of(part.kind), join(part.estimated)));
  }
  if (!estimates.empty())
    legend += "These specs are estimates, so confirm them before you order: " + join(estimates, "; ") + ". ";
  if (std::ranges::any_of(build.parts, &Part::unverified))
    legend += "Unverified parts are from BuildCores OpenDB or another public list, which has errors. ";
  return legend + "--format csv gives the source of each price.";
}

void add_parts(const Plan& plan, Document& document) {
  document.add(Heading{"Parts"});
  document.add(parts_table(plan, plan.build.parts.size(), /*in_full=*/true));
  document.add(Paragraph{parts_legend(plan.build)});
  Facts reasons;
  for (const Part& part : plan.build.parts) {
    if (!part.reason.empty() && !part.owned) reasons.rows.emplace_back(title_of(part.kind), part.reason);
  }
  if (reasons.rows.empty()) return;
  document.add(Heading{"Why these parts"});
  document.add(std::move(reasons));
}

void add_upgrade_changes(const Plan& plan, Document& document) {
  if (!plan.changes) return;
  List changes{*plan.changes};
  if (changes.items.empty()) {
    const char* remark =
        plan.is_feasible() ? "None of the known parts." : "No change of parts makes this upgrade feasible.";
    changes.items.emplace_back(remark);
  }
  document.add(Heading{plan.is_given ? "Remedies applied" : "What else must change"});
  document.add(std::move(changes));
}

void add_findings(const Plan& plan, Document& document) {
  document.add(Heading{"Findings"});
  if (!plan.findings.empty()) document.add(FindingList{plan.findings});
  Facts checks;
  for (const auto& [outcome, title] :
       {std::pair(RuleStatus::fail, "Checks failed"), std::pair(RuleStatus::warn, "With warnings"),
        std::pair(RuleStatus::unknown, "Could not check"), std::pair(RuleStatus::pass, "Checks passed")}) {
    const std::vector<std::string> names = plan.rules_that_answer(outcome);
    if (!names.empty()) checks.rows.emplace_back(title, join(names));
  }
  document.add(std::move(checks));
}

void add_plan_cost(const Plan& plan, Document& document) {
  document.add(Heading{"Cost"});
  add_cost(plan.cost, *plan.conditions.currency, document);
  const bool is_complete = std::ranges::all_of(std::array{Kind::cpu, Kind::motherboard, Kind::ram, Kind::psu},
                                               [&](Kind kind) { return has_part(plan.build, kind); });
  if (plan.cost.break_even && !is_complete && !plan.is_whole_machine)
    document.add(Paragraph{"The price covers only the listed parts, which are not a complete machine."});
}

}  // namespace

Document plan_view(const Plan& plan, const SavedFlags& flags, bool with_json) {
  Document document{plan.title};
  add_banner(plan, document);
  if (plan.simulated) document.add(Paragraph{.text = kSimulatedNotice, .bold = true});
  document.add(summary_facts(plan));
  if (plan.is_feasible()) add_engine_command(plan.conditions.workload, plan.estimate, document);
  add_layouts(plan, document);
  add_parts(plan, document);
  if (!plan.build.echo.empty()) {
    document.add(Heading{"How each line was read"});
    document.add(echo_table(plan, plan.build.echo.size(), /*in_full=*/true));
  }
  add_upgrade_changes(plan, document);
  add_findings(plan, document);
  if (!plan.is_whole_machine) add_hardware(plan, document);
  if (has_part(plan.build, Kind::gpu) || plan.estimate.machine_model.cards == 0) {
    add_workload(plan.conditions.workload, plan.estimate, plan.simulated, *plan.conditions.currency, document);
    add_scaling(plan.conditions.workload, plan.estimate.machine_model, plan.shows_scaling, document);
  }
  add_plan_cost(plan, document);
  add_alternatives(plan, document);
  document.add(Heading{"Assumptions"});
  document.add(List{plan.assumptions});

  if (with_json) document.json = plan_json(plan, flags);
  return document;
}

}  // namespace planner
