#include "planner/cli/plan_output.h"

#include <fmt/core.h>
#include <unistd.h>

#include "planner/cli/defaults.h"
#include "planner/cli/flag_values.h"
#include "planner/cli/given_files.h"
#include "planner/cli/recipes.h"
#include "planner/cli/work_assumptions.h"
#include "planner/cli/work_flags.h"
#include "planner/hardware/build_advice.h"
#include "planner/input/diffusion_models.h"
#include "planner/input/model_entries.h"
#include "planner/search/evaluate.h"
#include "planner/views/list_view.h"
#include "planner/views/plan_summary.h"
#include "planner/views/views.h"
#include "planner/workload/engine.h"
#include "reports/model/report_json.h"
#include "reports/support/files.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace reports;

JobModels job_models() {
  return {.language_models = current_models(),
          .fine_tuned = model_named("llama-3.1-8b"),
          .image_model = find_diffusion_model("sdxl")};
}

Document full_view(const Plan& plan, const Catalog& catalog, const Arguments& arguments, Format format) {
  Document document = plan_view(plan, flags_to_save(arguments, plan.conditions), format == Format::json);
  if (format == Format::csv) document.records = part_records(plan, catalog);
  if (format == Format::markdown) {
    document.add(Heading{"The list, to share or to check again"});
    document.add(shareable_list(plan));
  }
  return document;
}

void emit_parts_list(const Plan& plan, const Catalog& catalog, Output output) {
  if (output.format == Format::json)
    throw InputError(
        "--parts-list writes Markdown, CSV or HTML. For JSON leave it out: the plan's \"build\" is a build file.");
  if (output.format == Format::text) output.format = Format::markdown;
  Document document{"Parts list"};
  document.add(shareable_list(plan));
  if (output.format == Format::csv) document.records = part_records(plan, catalog);
  emit(document, output);
  // The list alone would pass for a sound build.
  const Banner banner = plan_banner(plan);
  std::string summary = fmt::format("gpuplan: {}. {}\n", banner.word, banner.text);
  for (const std::string& change : plan.changes.value_or(std::vector<std::string>()))
    summary += "  " + printable(change) + "\n";
  write_all(STDERR_FILENO, summary);
}

}  // namespace

MeasuredMachine load_measurements(const Arguments& arguments, const GpuSpec* wanted, const Catalog& catalog,
                                  PlanInputs& inputs) {
  const auto path = arguments.get("--from");
  if (!path) return {};
  const Report& report = given_report(*path);
  MeasuredMachine machine = read_machine(report, wanted, catalog, &inputs.conditions.workload.architecture);
  inputs.simulated = report.simulated;
  inputs.conditions.measured = machine.rates;
  if (!inputs.conditions.workload.chosen_fabric) inputs.conditions.workload.chosen_fabric = machine.fabric;
  append(inputs.assumptions, machine.assumptions);
  return machine;
}

void suit_workload_to(const GpuSpec* chip, Workload& workload) {
  if (chip != nullptr && chip->vendor != GpuVendor::nvidia) workload = on_llama_cpp(std::move(workload));
}

void suit_workload_to(const std::vector<Part>& parts, Workload& workload) {
  for (const Part& part : parts) suit_workload_to(part.spec, workload);
}

Exit emit_plan(Plan& plan, const PlanInputs& inputs, const Catalog& catalog, AdviceScope advice,
               const Arguments& arguments, const Output& output) {
  const bool details = shows_details(arguments, output);
  plan.simulated = inputs.simulated;
  plan.local_prices = inputs.local_prices;
  plan.assumptions = describe_work(plan.conditions.workload);
  append(plan.assumptions, inputs.assumptions);
  plan.assumptions = mark_defaults(std::move(plan.assumptions), arguments);
  plan.defaults = plan_defaults(plan, arguments);
  for (Alternative& alternative : plan.alternatives) {
    if (alternative.recipe) complete_recipe(arguments, *alternative.recipe);
  }
  plan.shows_scaling = details ? asks_for_scaling(arguments, plan.conditions.workload) : arguments.has("--scaling");
  advice.with_speedups = details;
  add_advice(catalog, advice, plan);
  if (!plan.is_partial) plan.jobs = common_jobs(plan.estimate.machine_model, job_models());
  append(plan.findings, price_findings(plan.build, current_date()));
  sort_by_severity(plan.findings);
  if (arguments.has("--parts-list")) {
    emit_parts_list(plan, catalog, output);
  } else if (details) {
    emit(full_view(plan, catalog, arguments, output.format), output);
  } else if (output.format == Format::page) {
    emit(plan_page(plan), output);
  } else {
    emit(plan_screen(plan), output);
  }
  return exit_status(plan.findings, arguments.has("--strict"));
}

}  // namespace planner
