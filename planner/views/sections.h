#pragma once

#include <string>
#include <vector>

#include "planner/search/plan.h"
#include "reports/document/document.h"

// The sections from which the views are assembled.
namespace planner {

/// Power, then for a build with GPUs its RAM, cores, PCIe lanes and cooling.
void add_hardware(const Plan& plan, reports::Document& document);

/// VRAM use, speed, and the changes that would make the workload fit or run faster.
void add_workload(const Workload& workload, const Estimate& estimate, bool simulated, const Currency& currency,
                  reports::Document& document);

/// The bottleneck, and the largest sizes that fit. Empty unless the workload fits.
reports::Facts limit_facts(const Workload& workload, const Estimate& estimate);
void add_ways_to_fit(const Workload& workload, const std::vector<Suggestion>& changes, const Currency& currency,
                     reports::Document& document);
void add_speedups(const Estimate& estimate, const Currency& currency, reports::Document& document);
std::string speedup_text(const Suggestion& change, const Prediction& baseline, const Currency& currency);

/// Latency against throughput as users grow, as a table and charts. Nothing unless the workload is a server's.
void add_load_curve(const Workload& workload, const Estimate& estimate, reports::Document& document);
/// The table alone, with the rows around the workload's own number of users.
std::optional<reports::Table> load_table(const Workload& workload, const Estimate& estimate, size_t max_rows);

/// The time of the training job, and the targets if they are met.
reports::Facts goal_facts(const Workload& workload, const Estimate& estimate);

/// The speed of generation, the time to first token and what is offloaded. Empty unless a language model is served.
reports::Facts serving_facts(const Workload& workload, const Estimate& estimate);
/// What the engine's command leaves to the user. It may be empty.
std::string engine_remarks(const Workload& workload, const Estimate& estimate);
/// The line that starts the engine, if there is one.
void add_engine_command(const Workload& workload, const Estimate& estimate, reports::Document& document);
/// What each card and host RAM hold. The estimate must have a placement.
reports::Table pools_table(const Estimate& estimate);

/// Throughput from 1 to 1,024 GPUs. Only HTML shows it, unless it is `requested`.
void add_scaling(const Workload& workload, const MachineModel& machine_model, bool requested,
                 reports::Document& document);
/// Other ways to spread the plan's GPUs over machines.
void add_layouts(const Plan& plan, reports::Document& document);
reports::Table layouts_table(const Plan& plan);
/// The size and throughput of the whole cluster.
std::string cluster_text(const Workload& workload, const Estimate& estimate);

/// The ready-made machines and the offloading build that do the work, for a plan that is not feasible.
reports::Facts machines_instead(const Plan& plan);
/// The alternatives that matter most. One that is both cheaper and faster than the plan comes first.
std::vector<Alternative> best_alternatives(const Plan& plan, size_t count);
/// One line for each. For one that beats the plan, it says why that was passed over.
reports::Facts alternative_lines(const std::vector<Alternative>& alternatives, const Plan& plan);

void add_alternatives(const Plan& plan, reports::Document& document);

/// Energy use, total cost, the cost curves, the sensitivity analysis and the cloud offers.
void add_cost(const CostComparison& cost, const Currency& currency, reports::Document& document);
/// What owning and renting have cost by each day. The comparison must have a break-even.
reports::Plot cost_curves(const CostComparison& cost, const Currency& currency);
/// Buy or rent, in one sentence.
std::string cost_verdict(const CostComparison& cost, bool utilization_is_default = false);
/// A sentence to follow "buy" if some other kind of offer is cheaper than buying. Otherwise empty.
std::string cheaper_offers_caveat(const CostComparison& cost);
/// A sentence to follow the verdict if electricity is not counted or its price is implausible. Otherwise empty.
std::string electricity_caveat(const CostComparison& cost, const Currency& currency);

/// One line of the total cost of ownership, as a present value.
struct CostItem {
  const char* json_key = "";
  const char* title = "";
  double amount = 0;
};

std::vector<CostItem> cost_items(const Ownership& ownership);

}  // namespace planner
