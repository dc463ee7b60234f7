#include <algorithm>

#include "planner/cli/commands.h"
#include "planner/cli/cost_flags.h"
#include "planner/cli/defaults.h"
#include "planner/cli/flag_values.h"
#include "planner/cli/plan_flags.h"
#include "planner/cli/recipes.h"
#include "planner/cli/work_assumptions.h"
#include "planner/cli/work_flags.h"
#include "planner/input/quotes.h"
#include "planner/search/advise.h"
#include "planner/search/engine_advice.h"
#include "planner/views/rank_view.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::vector<std::string> describe_ranking(const Workload& workload, const PlanInputs& inputs) {
  std::vector<std::string> lines = describe_work(workload);
  lines.emplace_back(
      "A PC is the cheapest sound build with the fewest cards of one chip that do the work, with an SSD and no "
      "hard disk. Value is throughput over the purchase price");
  if (!workload.is_serving()) {
    lines.emplace_back("Only NVIDIA's cards are ranked, because this workload's software needs CUDA");
  } else if (workload.gpu_layers || workload.cpu_moe_layers) {
    lines.emplace_back(
        "Ready-made machines are left out, because one memory cannot be split (--gpu-layers, --cpu-moe)");
  } else {
    lines.emplace_back(
        "A PC that offloads is the cheapest for its card. One with more memory channels (ch) or cores is listed too if "
        "it is "
        "much faster and better value");
    lines.emplace_back(
        "Machines without CUDA, and those that offload, run llama.cpp with the nearest GGUF type. A ready-made "
        "machine's GPU has its default share of the memory");
  }
  append(lines, inputs.site_assumptions);
  return lines;
}

Exit run_rank(const Arguments& arguments) {
  const Output output = read_output(arguments);
  if (!specifies_workload(arguments))
    throw InputError("rank needs a workload. Give --model NAME, such as --model gpt-oss-120b or --model resnet50.");
  const auto order =
      static_cast<RankOrder>(parse_choice(arguments.get("--sort").value_or("value"), "--sort", names_of(RankOrder{})));
  Catalog catalog = load_catalog(read_currency(arguments));
  const PlanInputs inputs = read_plan_inputs(arguments, *catalog.currency);
  Build ready_made{ready_made_parts(*catalog.currency)};
  std::vector<Finding> notes;
  if (const auto quotes = arguments.get("--prices")) notes = apply_quotes(*quotes, catalog, &ready_made);

  Ranking ranking =
      rank_machines({catalog, ready_made.parts, inputs.conditions, arguments.has("--used")}, order, current_date());
  for (Offer& offer : ranking.offers) complete_recipe(arguments, offer.recipe);
  ranking.assumptions = mark_defaults(describe_ranking(inputs.conditions.workload, inputs), arguments);
  ranking.local_prices = inputs.local_prices;
  append(ranking.findings, notes);
  append(ranking.findings, software_findings(inputs.conditions.workload, {}));
  check_context_length(inputs.conditions.workload, ranking.findings);
  sort_by_severity(ranking.findings);
  if (output.format == Format::page) {
    emit(rank_page(ranking), output);
  } else {
    emit(rank_view(ranking, arguments.has("--all") || output.format != Format::text), output);
  }
  return exit_status(ranking.findings, arguments.has("--strict"));
}

/// The flags of a plan that change which machines there are, or what they cost.
std::vector<Flag> flags_shared_with_plans() {
  constexpr std::array kShared{"--budget",   "--prices",        "--circuit",   "--region",
                               "--currency", "--exchange-rate", "--open-frame"};
  std::vector<Flag> flags = plan_flags();
  std::erase_if(flags, [&](const Flag& flag) { return std::ranges::count(kShared, flag.name) == 0; });
  for (Flag& flag : flags) flag.group = "Options";
  append(flags, work_flags());
  // A ranking is of single machines.
  std::erase_if(flags, [](const Flag& flag) {
    return flag.name == "--nodes" || flag.name == "--network" || flag.name == "--scaling";
  });
  return flags;
}

}  // namespace

Command rank_command() {
  std::vector<Flag> flags{
      {"--used", "", "Allow second-hand parts"},
      with_choices({"--sort", "ORDER", "value, price or speed (default: value, with those below reading speed last)"},
                   names_of(RankOrder{})),
      {"--all", "", "Show every machine and its command, and not only one screen of them"}};
  append(flags, flags_shared_with_plans());
  return {.name = "rank",
          .help = "List every machine that runs a workload, built or ready-made, by price and speed",
          .examples =
              "  gpuplan rank --model gpt-oss-120b\n"
              "  gpuplan rank --model llama3.3:70b --budget 5000 --used --sort speed\n"
              "  gpuplan rank --model qwen3-8b --users 16 --context 8k --output rank.html\n"
              "  gpuplan rank --model qwen3-32b --precision fp8 --users 16 --tokens-per-second 30\n"
              "  gpuplan rank --model llama-3-8b --task qlora\n\n"
              "Exit status: 0 done, 1 no machine runs it, 2 bad input.",
          .flags = flags,
          .run = run_rank};
}

}  // namespace planner
