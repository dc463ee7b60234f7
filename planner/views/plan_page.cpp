// A plan on the web page. views.h declares it.

#include <algorithm>

#include "planner/views/labels.h"
#include "planner/views/page_parts.h"
#include "planner/views/plan_summary.h"
#include "planner/views/screen.h"
#include "planner/views/sections.h"
#include "planner/views/views.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

constexpr size_t kPageRows = 100;
constexpr size_t kPageAlternatives = 4;

/// A list is checked for its parts, and how it does on a workload that nobody asked for is no headline.
bool has_chosen_work(const Plan& plan) { return !plan.is_given || !is_default(plan, "--model"); }

void add_page_jobs(const Plan& plan, Document& document) {
  List jobs;
  for (auto& row : jobs_facts(plan.jobs, /*in_one_row=*/false).rows) jobs.items.push_back(std::move(row.second));
  if (!jobs.items.empty()) document.add(std::move(jobs));
}

KeyFigure price_figure(const Plan& plan) {
  return {.name = plan.is_given ? "Price of the listed parts" : "Price",
          .value = purchase_text(plan, plan.build, plan.total_price),
          .unit = shows_vat(plan) ? "with VAT" : "",
          .note = gpus_text(plan.build)};
}

std::vector<KeyFigure> plan_figures(const Plan& plan) {
  // One machine's figures would pass for the cluster's.
  if (plan.is_partial || plan.conditions.workload.nodes > 1) return {};
  std::vector<KeyFigure> figures;
  if (plan.total_price) figures.push_back(price_figure(plan));
  if (has_chosen_work(plan))
    std::ranges::move(speed_figures(plan.conditions.workload, plan.estimate), std::back_inserter(figures));
  figures.push_back(
      {.name = plan.is_given ? "Power of the listed parts" : "Power",
       .value = format_number(plan.power.wall),
       .unit = "W",
       .note = plan.power.assumed > 0 ? "at the wall at full load, partly estimated" : "at the wall, at full load"});
  return figures;
}

void add_page_alternatives(const Plan& plan, Document& document) {
  const std::vector<Alternative> best = best_alternatives(plan, kPageAlternatives);
  if (best.empty()) return;
  Table table{{{"Machine, price and speed"}}};
  const Facts lines = alternative_lines(best, plan);
  for (size_t i = 0; i < best.size(); ++i) {
    table.rows.push_back({lines.rows[i].second});
    table.commands.push_back(best[i].recipe ? best[i].recipe->command_line() : "");
  }
  document.add(std::move(table));
}

void add_page_parts(const Plan& plan, Document& document) {
  document.add(plan.build.echo.empty() ? parts_table(plan, kPageRows, /*in_full=*/false)
                                       : echo_table(plan, kPageRows, /*in_full=*/false));
  if (plan.changes && !plan.changes->empty() && !plan.is_given) document.add(List{*plan.changes});
  if (plan.layouts.size() > 1) document.add(layouts_table(plan));
}

/// In the currency of the page's other amounts.
Plot local_cost_curves(const Plan& plan) {
  const Currency& own = *plan.conditions.currency;
  Plot plot = cost_curves(plan.cost, own);
  if (!plan.local_prices) return plot;
  const Currency& local = *plan.local_prices->currency;
  plot.y.title = local.code;
  if (shows_vat(plan) && plan.cost.ownership.overheads.tax == 0) plot.y.title += " before VAT";
  for (Series& series : plot.series) {
    for (Point& point : series.points) point.y = convert(point.y, own, local);
  }
  return plot;
}

void add_page_costs(const Plan& plan, Document& document) {
  document.add(running_facts(plan));
  if (plan.is_feasible() && plan.cost.break_even) document.add(local_cost_curves(plan));
}

void add_running_sections(const Plan& plan, Document& document) {
  add_section("Power and cost", document, [&] { add_page_costs(plan, document); });
  add_section("Common jobs on this machine", document, [&] { add_page_jobs(plan, document); });
  if (!plan.is_feasible()) return;
  add_section("How to start it", document,
              [&] { add_wrapped_command(plan.conditions.workload, plan.estimate, Brevity::none, document); });
}

void add_page_answer(const Plan& plan, const std::vector<Finding>& findings, Document& document) {
  if (plan.simulated) document.add(Paragraph{.text = kSimulatedNotice, .bold = true});
  // The findings are the answer to a check, and to a request that no build meets.
  const bool findings_lead = plan.is_given || !plan.is_feasible();
  if (findings_lead) {
    document.add(plan_banner(plan));
    add_unless_empty(findings, document);
    add_needed_facts(plan, document);
  }
  if (plan.is_given && plan.changes) add_applied_remedies(*plan.changes, document);
  if (has_chosen_work(plan)) {
    if (Bars memory = memory_bars(plan.conditions.workload, plan.estimate); !memory.bars.empty())
      document.add(std::move(memory));
  }
  document.add(answer_facts(plan));
  if (!findings_lead) add_unless_empty(findings, document);
}

}  // namespace

Document plan_page(const Plan& plan) {
  std::vector<Finding> notes;
  std::vector<Finding> findings;
  std::ranges::partition_copy(findings_beyond_echo(plan), std::back_inserter(notes), std::back_inserter(findings),
                              is_minor);

  Document document{plan.title};
  document.key_figures = plan_figures(plan);
  add_page_answer(plan, findings, document);
  const auto add_others = [&] {
    add_section("Alternatives", document, [&] { add_page_alternatives(plan, document); });
  };
  // If the plan is not feasible, they are what the user can have.
  if (!plan.is_feasible()) add_others();
  if (!plan.is_partial)
    add_section(plan.is_given ? "Your parts" : "Shopping list", document, [&] { add_page_parts(plan, document); });
  document.add(Heading{"Notes and defaults"});
  add_unless_empty(notes, document);
  add_footer(plan.defaults, 0, document);
  if (!plan.is_partial) add_running_sections(plan, document);
  if (plan.is_feasible()) add_others();
  return document;
}

}  // namespace planner
