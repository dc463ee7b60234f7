#include <fmt/format.h>

#include <algorithm>

#include "planner/cli/advice_trials.h"
#include "planner/cli/commands.h"
#include "planner/cli/cost_flags.h"
#include "planner/cli/design_request.h"
#include "planner/cli/flag_values.h"
#include "planner/cli/machine_flags.h"
#include "planner/cli/plan_output.h"
#include "planner/cli/work_flags.h"
#include "planner/hardware/build_advice.h"
#include "planner/input/build_file.h"
#include "planner/input/measured_rates.h"
#include "planner/input/quotes.h"
#include "planner/search/evaluate.h"
#include "planner/search/remedies.h"
#include "planner/search/speed_checks.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace reports;

/// States a conversion of the file's prices, and the saved flags that were not applied.
std::vector<std::string> describe_build_file(const BuildFile& file, const Arguments& arguments,
                                             const Currency& currency) {
  std::vector<std::string> lines;
  if (file.currency != nullptr && file.currency != &currency && file.currency != &us_dollar())
    lines.push_back("Your prices are converted at " + describe_rate(*file.currency));
  std::vector<std::string> dropped;
  for (const auto& saved : file.settings) {
    const std::string flag = "--" + saved.first;
    if (!arguments.has(flag) && flag != kSavedConfig) dropped.push_back(flag);
  }
  if (!dropped.empty()) lines.push_back("Saved with the plan, but not applied here: " + join(dropped));
  return lines;
}

/// The build file with the user's flags, read once.
struct CheckedBuild {
  const Catalog& catalog;
  const Build& build;

  /// Also returns what was assumed.
  std::pair<Plan, PlanInputs> evaluate_with(const Arguments& arguments) const {
    PlanInputs inputs = read_plan_inputs(arguments, *catalog.currency);
    suit_workload_to(build.parts, inputs.conditions.workload);
    const BuildHardware parts(build);
    inputs.conditions.ram_speed = read_ram_speed(arguments, parts.one(Kind::cpu));
    const GpuSpec* wanted = nullptr;
    if (const Part* card = parts.one(Kind::gpu)) wanted = card->spec;
    const MeasuredMachine machine = load_measurements(arguments, wanted, catalog, inputs);
    Build measured = build;
    apply_measured_watts(machine.rates, measured.parts);
    Plan plan = evaluate(measured, inputs.conditions, catalog);
    if (!plan.is_whole_machine) append(plan.findings, overspending(parts, plan.estimate.fit.is_offloaded()));
    append(plan.findings, machine.findings);
    return {std::move(plan), std::move(inputs)};
  }
};

/// `check` has no flags for parts, so a change of them is given in words.
bool reword_change_of_parts(Suggestion& change) {
  const Arguments changed = with_flags({}, change.flags);
  std::vector<std::string> parts;
  if (const auto count = changed.get("--gpus")) parts.push_back(*count + (changed.has("--gpu") ? " x" : " in all"));
  if (const auto card = changed.get("--gpu")) parts.push_back(*card);
  if (const auto size = changed.get("--ram")) parts.push_back(*size + "B");
  if (parts.empty()) return false;
  for (const auto& [flag, value] : changed.flags) {
    if (flag != "--gpus" && flag != "--gpu" && flag != "--ram")
      parts.push_back(trim("with " + flag + " " + value.front()));
  }
  change.what += ": " + join(parts, " ");
  change.flags.clear();
  return true;
}

/// A setting cannot mend the build's own errors, so it is enough that it leaves none of the workload's.
std::function<bool(Suggestion&)> complete_by_check(const CheckedBuild& checked, const Arguments& arguments) {
  const auto try_command = [checked](const Arguments& changed) {
    const Plan plan = checked.evaluate_with(changed).first;
    const auto is_error_of_workload = [](const Finding& finding) {
      constexpr std::array kCodes{"vram_insufficient", "ram_too_small"};
      return finding.severity == Severity::error && std::ranges::count(kCodes, finding.code) > 0;
    };
    Trial trial{.has_circuit = false};
    if (std::ranges::none_of(plan.findings, is_error_of_workload)) trial.lowest_price = 0;
    if (plan.estimate.prediction) trial.lower_targets = reachable_targets(plan.conditions.workload, plan.estimate);
    return trial;
  };
  return complete_by_trial(arguments, try_command);
}

Exit run_check(const Arguments& given) {
  const Output output = read_output(given);
  const BuildFile file = read_build_file(given.operands.front());
  Arguments arguments = with_saved_flags(given, file.settings);
  Catalog catalog = load_catalog(read_currency(arguments, file.currency));
  if (catalog.currency != &us_dollar()) arguments.flags["--currency"] = {catalog.currency->code};
  Build build = resolve(file, catalog);
  if (const auto quotes = arguments.get("--prices")) append(build.findings, apply_quotes(*quotes, catalog, &build));
  // A new region's circuit replaces the saved one.
  if (build.circuit && !given.has("--region"))
    arguments.flags.try_emplace("--circuit", std::vector{build.circuit->name()});

  const CheckedBuild checked{catalog, build};
  auto [plan, inputs] = checked.evaluate_with(arguments);
  if (arguments.has("--apply-remedies")) {
    Remedied remedied = apply_remedies(build, plan.conditions, catalog);
    build = std::move(remedied.build);
    std::tie(plan, inputs) = checked.evaluate_with(arguments);
    plan.changes = std::move(remedied.changes);
  }
  plan.title = "gpuplan: a check of the build";
  plan.is_given = true;
  append(inputs.assumptions, describe_build_file(file, arguments, *catalog.currency));
  if (BuildHardware(build).count(Kind::gpu) > 1)
    inputs.assumptions.push_back(
        fmt::format("{} free between the GPUs (free_slots_between)", counted(build.free_slots_between, "slot")));
  const std::vector<Part> no_ready_made;
  const auto by_design = complete_by_design(arguments, plan, no_ready_made, catalog);
  const auto by_check = complete_by_check(checked, arguments);
  const bool fits = plan.estimate.fit.fits != false;
  const auto complete = [&](Suggestion& change) {
    // A faster card is offered as the plan that made this build would offer it.
    if (fits && change.flags.starts_with("--gpu ")) return by_design(change);
    return reword_change_of_parts(change) || by_check(change);
  };
  return emit_plan(plan, inputs, catalog, {complete}, arguments, output);
}

}  // namespace

Command check_command() {
  std::vector<Flag> flags{
      {"--from", "REPORT", "Use the measurements of a gpubench report"},
      {"--apply-remedies", "", "Cap the cards and replace the parts at fault, then check that build"},
      parts_list_flag(),
      details_flag()};
  append(flags, plan_flags());
  return {.name = "check",
          .help = "Check a parts list (PCPartPicker, a spreadsheet, one part a line), a build file or a saved plan",
          .examples =
              "  gpuplan check pcpartpicker.txt\n"
              "  echo '2x RTX 3090 FE, used, $700 each' | gpuplan check -\n"
              "  gpuplan check parts.csv --circuit 230v16a\n"
              "  gpuplan check parts.csv --apply-remedies --parts-list > mended.md\n"
              "  gpuplan check build.json",
          .flags = flags,
          .operands = "BUILD",
          .run = run_check};
}

}  // namespace planner
