#include <fmt/format.h>

#include <algorithm>

#include "planner/cli/commands.h"
#include "planner/cli/cost_flags.h"
#include "planner/cli/design_request.h"
#include "planner/cli/flag_values.h"
#include "planner/cli/part_flags.h"
#include "planner/cli/plan_output.h"
#include "planner/cost/budget.h"
#include "planner/input/quotes.h"
#include "planner/search/offers.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace reports;

/// Existing machines need no design, so only the flags of `estimate` apply.
Exit compare_machines(const Arguments& arguments) {
  const std::vector<Flag> allowed = flags_of(estimate_command());
  for (const auto& given : arguments.flags) {
    if (std::ranges::count(allowed, given.first, &Flag::name) == 0) {
      throw InputError(fmt::format(
          "{} applies to a single build, but --from was given several times to compare machines. Leave it out.",
          given.first));
    }
  }
  return run_estimate(arguments);
}

std::string describe_requirements(const Requirements& requirements, int gpus) {
  std::string count = counted(gpus, "GPU");
  if (requirements.max_gpus > 0) count += ", chosen for the goal";
  const char* condition = requirements.allow_used ? "new or used parts" : "new parts where available";
  return fmt::format("{} (--gpus) and {} (--used), searched for {} (--optimize)", count, condition,
                     name_of(requirements.objective));
}

/// The budget covers all machines and their network, but the search designs one machine.
std::string describe_budget_share(const OperatingConditions& conditions) {
  const Currency& currency = *conditions.currency;
  return fmt::format("After {} for the network, the budget leaves {} per machine",
                     format_money(cluster_price(conditions, 0), currency),
                     format_money(std::max(machine_budget(conditions), 0.0), currency));
}

Exit run_design(const Arguments& arguments) {
  if (arguments.all("--from").size() > 1) return compare_machines(arguments);
  const Output output = read_output(arguments);
  Catalog catalog = load_catalog(read_currency(arguments));
  reject_card_sets(arguments, catalog);
  Build ready_made;
  // Reading them takes time that a plain plan for training need not spend.
  if (arguments.has("--model") || arguments.has("--gpu") || arguments.has("--prices"))
    ready_made.parts = ready_made_parts(*catalog.currency);
  std::vector<Finding> notes;
  if (const auto quotes = arguments.get("--prices")) notes = apply_quotes(*quotes, catalog, &ready_made);

  DesignRequest request = read_request(arguments, ready_made.parts, catalog);
  Plan plan = plan_for(request, arguments, ready_made.parts, catalog);
  std::vector<std::string>& assumptions = request.inputs.assumptions;
  if (plan.conditions.budget && plan.conditions.workload.nodes > 1)
    assumptions.push_back(describe_budget_share(plan.conditions));
  if (!request.whole_machine)
    assumptions.push_back(describe_requirements(request.requirements, plan.estimate.machine_model.cards));
  append(plan.findings, notes);
  append(plan.findings, request.findings);

  return emit_plan(plan, request.inputs, catalog, {complete_by_design(arguments, plan, ready_made.parts, catalog)},
                   arguments, output);
}

}  // namespace

Command design_command() {
  std::vector<Flag> flags = part_flags();
  append(flags, {details_flag(), parts_list_flag()});
  append(flags, plan_flags());
  return {
      .help = "Designs a deep-learning workstation: parts, power, cooling, speed, and break-even against the cloud.",
      .examples =
          "  gpuplan --gpus 4\n"
          "  gpuplan --gpus 2 --use research --used --budget 5000 --region DE --currency EUR\n"
          "  gpuplan --budget 50000\n"
          "  gpuplan --model qwen3-32b --precision fp8 --users 16 --tokens-per-second 30 --ttft 2s\n"
          "  gpuplan --model llama-3-8b --task qlora --tokens 2B --deadline 7d\n"
          "  gpuplan --model flux.1-dev --precision fp8 --budget 8000 --details\n"
          "  gpuplan --model gpt-oss-120b --offload --budget 4000\n"
          "  gpuplan --gpus 4 --from report.json\n"
          "  gpuplan --gpus 2 --nodes 4 --network 25gbe --model bert-large\n"
          "  gpuplan --from report.json --add-gpus 1 --psu 850W --case 'Lancool 216'\n\n"
          "Exit status: 0 done, 1 not feasible, 2 bad input.",
      .flags = flags,
      .run = run_design};
}

}  // namespace planner
