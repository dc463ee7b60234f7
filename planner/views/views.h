#pragma once

#include <map>
#include <string>

#include "planner/catalog/catalog.h"
#include "planner/search/plan.h"
#include "reports/document/document.h"

namespace planner {

/// Flags that shaped a plan, without their dashes. `check` on the saved plan starts from them.
using Settings = std::map<std::string, std::string>;

reports::Document plan_view(const Plan& plan, const Settings& settings);
std::string plan_json(const Plan& plan, const Settings& settings);

/// For `breakeven`, which has no build.
reports::Document break_even_view(const Cost& cost, const Currency& currency,
                                  const std::vector<std::string>& assumptions);

/// The energy, the totals, the curves, the doubts and the offers.
void add_cost(const Cost& cost, const Currency& currency, reports::Document& document);
/// The answer in one sentence.
std::string cost_verdict(const Cost& cost);
/// A sentence to follow "buy", if another kind of offer would overturn it.
std::string cost_caveat(const Cost& cost);
/// A sentence to follow the verdict, if it counts no electricity or a price that nobody pays.
std::string electricity_caveat(const Cost& cost, const Currency& currency);

/// For `estimate`: one machine in full, or several side by side.
reports::Document estimate_view(const Work& work, const std::vector<Trial>& trials, const Currency& currency,
                                std::vector<std::string> assumptions);
std::vector<reports::Finding> findings_of(const std::vector<Trial>& trials);

/// The memory, the speed, and the changes worth making.
void add_workload(const Work& work, const Estimate& estimate, bool simulated, const Currency& currency,
                  reports::Document& document);
/// Unless it is asked for, only a page shows it.
void add_scaling(const Work& work, const Setup& setup, bool asked_for, reports::Document& document);
void add_layouts(const Plan& plan, reports::Document& document);
/// All machines together, in a sentence.
std::string cluster_text(const Work& work, const Estimate& estimate);
/// "llama-3-8b generation in bf16".
std::string work_title(const Work& work);
/// "57.3 tokens/s".
std::string rate_text(const Work& work, double throughput);
/// The rate with its range.
std::string speed_text(const Work& work, const Estimate& estimate);
std::string bottleneck_title(const std::string& code);

enum class Order { name, price, speed, value, watts, size };
inline std::vector<std::string> names_of(Order /*tag*/) { return {"name", "price", "speed", "value", "watts", "size"}; }

struct Filter {
  std::optional<Kind> kind;
  /// Words that the name must hold.
  std::string words;
  std::optional<double> most_price;
  std::optional<double> least_gb;
  Order order = Order::name;
  std::optional<int> limit;
  /// JSON holds every fact, and takes long to write for a large catalog.
  bool with_json = true;
};

reports::Document parts_view(const Catalog& catalog, const Filter& filter);
/// The GPU chips of data/gpus.json, with their rates.
reports::Document chips_view(const Filter& filter);
reports::Document offers_view(const Catalog& catalog, const Filter& filter);
reports::Document models_view(const Filter& filter);

}  // namespace planner
