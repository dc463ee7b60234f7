// A plan on one screen. views.h declares it.

#include <algorithm>

#include "planner/views/plan_summary.h"
#include "planner/views/screen.h"
#include "planner/views/sections.h"
#include "planner/views/views.h"

namespace planner {
namespace {

using namespace reports;

size_t most_parts(Brevity brevity) {
  if (brevity == Brevity::few_parts) return 4;
  return brevity >= Brevity::few_findings ? 11 : 14;
}

size_t most_lines(Brevity brevity) { return brevity >= Brevity::one_finding ? most_parts(brevity) : 24; }

/// For a plan that is not feasible they are what the user can have, so there are more of them, with their commands.
void add_best_alternatives(const Plan& plan, Brevity brevity, Document& document) {
  const bool has_room = !plan.is_feasible() && brevity == Brevity::none;
  const std::vector<Alternative> best = best_alternatives(plan, has_room ? 4 : 2);
  if (best.empty()) return;
  document.add(alternative_lines(best, plan));
  Diagram commands;
  for (const Alternative& alternative : best) {
    if (has_room && alternative.recipe)
      std::ranges::move(wrapped_command(alternative.recipe->command_line()), std::back_inserter(commands.lines));
  }
  if (!commands.lines.empty()) document.add(std::move(commands));
}

/// The figures of a large cluster leave no room for the network's share of the price.
Table narrow_layouts_table(const Plan& plan) {
  Table table = layouts_table(plan);
  const auto network = std::ranges::find(table.columns, "Network", &Column::title);
  for (std::vector<std::string>& row : table.rows) row.erase(row.begin() + (network - table.columns.begin()));
  table.columns.erase(network);
  return table;
}

void add_build(const Plan& plan, Brevity brevity, Document& document) {
  if (plan.is_feasible()) add_wrapped_command(plan.conditions.workload, plan.estimate, brevity, document);
  if (plan.layouts.size() > 1 && brevity < Brevity::few_findings) document.add(narrow_layouts_table(plan));
  const bool is_list = !plan.build.echo.empty();
  document.add(is_list ? echo_table(plan, most_lines(brevity), /*in_full=*/false)
                       : parts_table(plan, most_parts(brevity), /*in_full=*/false));
  if (plan.changes && !plan.changes->empty() && !plan.is_given && brevity < Brevity::few_findings)
    document.add(List{*plan.changes});
  Facts facts;
  // Seeing that a list was read rightly matters more than what it runs.
  if (brevity < (is_list ? Brevity::warning_remedies : Brevity::few_parts))
    facts = jobs_facts(plan.jobs, /*in_one_row=*/brevity >= Brevity::short_lists);
  append_rows(facts, running_facts(plan));
  document.add(std::move(facts));
}

Document screen_at(const Plan& plan, const Room& room) {
  const Brevity brevity = room.brevity;
  Document document{plan.title};
  if (plan.simulated) document.add(Paragraph{.text = kSimulatedNotice, .bold = true});
  // The findings are the answer to a check, and to a request that no build meets.
  const bool findings_lead = plan.is_given || !plan.is_feasible();
  size_t hidden = 0;
  if (findings_lead) {
    document.add(plan_banner(plan));
    if (plan.is_feasible()) add_needed_facts(plan, document);
    if (plan.is_given && plan.changes) add_applied_remedies(*plan.changes, document);
    const std::vector<Finding> findings = findings_beyond_echo(plan);
    hidden = add_findings(findings, room, document) + plan.findings.size() - findings.size();
    // Errors matter more than what is still open.
    if (!plan.is_feasible()) add_needed_facts(plan, document);
    add_best_alternatives(plan, brevity, document);
  }
  document.add(answer_facts(plan));
  if (!plan.is_partial) add_build(plan, brevity, document);
  if (!findings_lead) {
    hidden = add_findings(plan.findings, room, document);
    add_best_alternatives(plan, brevity, document);
  }
  add_footer(plan.defaults, hidden, document);
  return document;
}

}  // namespace

Document plan_screen(const Plan& plan) {
  Document document = fit_to_screen([&plan](const Room& room) { return screen_at(plan, room); });
  if (plan.shows_scaling)
    add_scaling(plan.conditions.workload, plan.estimate.machine_model, /*requested=*/true, document);
  return document;
}

}  // namespace planner
