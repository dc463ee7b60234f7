#include <algorithm>
#include <cmath>

#include "planner/views/views.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string count_text(double count) {
  return count >= 1e9 ? format_short(count / 1e9, 2) + " billion" : format_short(count / 1e6, 1) + " million";
}

std::string rate_number(double rate) { return format_number(rate, rate >= 100 ? 0 : rate >= 1 ? 1 : 3); }

std::string rate_unit(const Work& work) {
  return work.network.image_size > 0 ? "images/s" : work.network.family == Family::encoder ? "sequences/s" : "tokens/s";
}

std::string split_text(const Estimate& estimate) {
  constexpr std::array kTitles{"a whole copy on each card", "layers shared out over the cards",
                               "every matrix cut across the cards", "weights and their state sharded over the cards"};
  return fmt::format("{} (--parallel {})", kTitles.at(static_cast<size_t>(estimate.fit.parallel)),
                     name_of(estimate.fit.parallel));
}

Table memory_table(const Footprint& bytes) {
  Table table{{{"On each card"}, {"Size", true}}};
  for (const auto& [name, size] : {std::pair("Weights", bytes.weights), std::pair("Gradients", bytes.gradients),
                                   std::pair("Optimizer state", bytes.optimizer),
                                   std::pair("Activations", bytes.activations), std::pair("KV cache", bytes.kv_cache),
                                   std::pair("Runtime", bytes.runtime), std::pair("Total", bytes.total())}) {
    if (size > 0) table.rows.push_back({name, format_size(size)});
  }
  return table;
}

std::string largest_text(const Work& work, const Largest& largest) {
  std::vector<std::string> limits;
  if (largest.batch > 0) limits.push_back("a batch of " + format_number(*largest.batch));
  if (largest.users > 0)
    limits.push_back(
        fmt::format("{} at this context with --stack {}", counted(*largest.users, "user"), name_of(work.stack)));
  if (largest.context > 0) {
    limits.push_back(fmt::format("a context of {}{}", format_number(*largest.context),
                                 largest.context == work.network.longest_context ? ", the model's own limit" : ""));
  }
  return join(limits, ", or ");
}

void add_memory(const Work& work, const Estimate& estimate, Document& document) {
  const Network& net = work.network;
  const Footprint& bytes = estimate.fit.footprint;
  const Range range = memory_range(bytes);
  Facts facts{
      {{"Model",
        fmt::format("{} parameters{}", count_text(net.parameters),
                    net.expert_parameters > 0 ? ", of which a token uses " + count_text(net.active_parameters()) : "")},
       {"Needs", fmt::format("{} on each card, likely {} to {}", format_size(bytes.total()), format_size(range.low),
                             format_size(range.high))}}};
  if (estimate.fit.fits.has_value()) facts.rows.emplace_back("Has", format_size(estimate.fit.available));
  if (estimate.setup.cards > 1) facts.rows.emplace_back("Split", split_text(estimate));
  if (work.is_serving())
    facts.rows.emplace_back("KV cache",
                            format_number(kv_cache_bytes(work, work.context) / work.context) + " bytes a token");
  if (const std::string text = largest_text(work, estimate.largest); !text.empty())
    facts.rows.emplace_back("At most", text);
  facts.rows.emplace_back("Host RAM", "about " + format_size(bytes.host) + " for this work");
  document.add(Heading{"GPU memory"});
  document.add(std::move(facts));
  document.add(memory_table(bytes));
}

std::string exchange_text(const Work& work, const Estimate& estimate) {
  const Setup& setup = estimate.setup;
  const std::string network =
      work.nodes > 1 ? "between machines at " + format_quantity(work.fabric().bus_rate, "B/s") : "";
  if (setup.cards == 1) return network.empty() ? "to and from host RAM" : network;
  constexpr std::array kRoutes{"through the host, as these cards have no peer copies", "over PCIe", "over NVLink"};
  if (estimate.fit.parallel == Parallel::layer) return "from one card to the next";
  return fmt::format(
      "at {} {}{}", format_quantity(setup.link.bus_rate(setup.cards), "B/s"),
      kRoutes.at(static_cast<size_t>(setup.link.route)),
      std::string(work.offload ? ", and to host RAM" : "") + (network.empty() ? "" : ", and " + network));
}

Table step_table(const Work& work, const Estimate& estimate, bool simulated) {
  const Step& step = estimate.prediction->step;
  const CardRates& card = *estimate.setup.rates;
  const auto basis = [&](bool measured, bool estimated) {
    return !measured   ? (estimated ? "modelled from an estimated peak" : "modelled")
           : simulated ? "simulated"
                       : "measured";
  };
  const char* one_step = work.task == Task::generate ? "One token" : work.is_serving() ? "One prompt" : "One batch";
  Table table{{{one_step}, {"Time", true}, {"Share", true}, {""}}};
  const auto add = [&](const char* name, double seconds, const std::string& why) {
    if (seconds > 0)
      table.rows.push_back({name, format_quantity(seconds, "s"), format_percent(seconds / step.seconds()), why});
  };
  add("Compute", step.compute,
      fmt::format("16-bit GEMM at {} ({})", format_quantity(card.half, "FLOP/s"),
                  basis(estimate.gemm_measured, estimate.peak_estimated)));
  add("Memory", step.memory,
      fmt::format("at {} ({})", format_quantity(card.memory, "B/s"), basis(estimate.memory_measured, false)));
  add("Overhead", step.overhead, "launches and scheduling");
  add("Exchange", step.exchange, exchange_text(work, estimate));
  add("Power cap", step.power_cap, "a lower clock");
  add("Heat", step.heat, "throttling");
  add("Input", step.input, "waiting for data");
  add("Total", step.seconds(), "");
  return table;
}

std::string input_text(const Estimate& estimate) {
  const Prediction& predicted = *estimate.prediction;
  const Host& host = estimate.setup.host;
  const double busy = predicted.step.seconds() - predicted.step.input;
  return fmt::format("to keep the cards busy takes {} from disk{}, {} cores{}, and {} of each card's {} link",
                     format_quantity(predicted.demand.disk_bytes / busy, "B/s"),
                     host.disk_rate ? fmt::format(" (it gives {})", format_quantity(*host.disk_rate, "B/s")) : "",
                     format_short(std::max(predicted.demand.core_seconds / busy, 0.1), 1),
                     host.cores ? fmt::format(" (there are {:g})", *host.cores) : "",
                     format_percent(predicted.feeding.copy / busy),
                     format_quantity(estimate.setup.link.copy_rate(), "B/s"));
}

std::string price_text(const Change& change, const Currency& currency) {
  if (change.price == 0.0) return change.trades_quality ? "some quality" : "nothing";
  return change.price ? format_money(*change.price, currency) : "unknown";
}

void add_speed(const Work& work, const Estimate& estimate, bool simulated, const Currency& currency,
               Document& document) {
  const double throughput = estimate.prediction->throughput();
  Facts facts{{{"Speed", speed_text(work, estimate) + (estimate.fit.fits == false ? ", if it fitted" : "")}}};
  if (work.task == Task::generate && work.users > 1)
    facts.rows.emplace_back("Each user", rate_number(throughput / work.users) + " tokens/s");
  facts.rows.emplace_back(
      "Range", estimate.checked
                   ? "it holds 95% of the published runs of this kind, on cards or models left out of the fit"
                   : "a wide guess, because no published run of this kind has checked the model");
  facts.rows.emplace_back("Bottleneck", bottleneck_title(bottleneck_of(*estimate.prediction)));
  if (work.network.image_size > 0) facts.rows.emplace_back("Input", input_text(estimate));
  if (!estimate.speedups.empty()) {
    const Change& best = estimate.speedups.front();
    facts.rows.emplace_back(
        "Cheapest fix",
        fmt::format("{}{}: {} faster; the cost is {}", best.what, best.flags.empty() ? "" : " (" + best.flags + ")",
                    format_percent(best.throughput.value_or(0) / throughput - 1), price_text(best, currency)));
  }
  document.add(Heading{"Speed"});
  document.add(std::move(facts));
  document.add(step_table(work, estimate, simulated));
}

}  // namespace

std::string work_title(const Work& work) {
  constexpr std::array kTasks{"training", "LoRA", "QLoRA", "prefill", "generation"};
  const std::string task =
      work.task == Task::prefill && !work.is_serving() ? "inference" : kTasks.at(static_cast<size_t>(work.task));
  return fmt::format("{} {} in {}{}", work.network.name, task, name_of(work.precision),
                     work.users > 1 ? " for " + counted(work.users, "user") : "");
}

std::string rate_text(const Work& work, double throughput) { return rate_number(throughput) + " " + rate_unit(work); }

std::string speed_text(const Work& work, const Estimate& estimate) {
  if (!estimate.prediction) return "unknown";
  return fmt::format("about {}, likely {} to {}", rate_text(work, estimate.prediction->throughput()),
                     rate_number(estimate.range.low), rate_number(estimate.range.high));
}

std::string bottleneck_title(const std::string& code) {
  static const std::map<std::string, std::string> kTitles{
      {"compute", "arithmetic"}, {"memory", "memory bandwidth"},     {"overhead", "the host's launches"},
      {"exchange", "the link"},  {"power_cap", "the power cap"},     {"heat", "heat"},
      {"disk", "the disk"},      {"cpu", "the CPU's preprocessing"}, {"pcie", "PCIe copies"}};
  return kTitles.at(code);
}

void add_workload(const Work& work, const Estimate& estimate, bool simulated, const Currency& currency,
                  Document& document) {
  add_memory(work, estimate, document);
  if (!estimate.ways_to_fit.empty()) {
    Table table{{{"Change"}, {"Needs", true}, {rate_unit(work), true}, {"Costs", true}, {"Flags"}}};
    for (const Change& way : estimate.ways_to_fit) {
      table.rows.push_back({way.what, format_size(way.vram_bytes), way.throughput ? rate_number(*way.throughput) : "",
                            price_text(way, currency), way.flags});
    }
    document.add(Heading{"What would make it fit"});
    document.add(std::move(table));
  }
  if (!estimate.prediction) return;
  add_speed(work, estimate, simulated, currency, document);
  if (estimate.speedups.empty()) return;
  Table table{{{"To go faster"}, {"Gain", true}, {"Costs", true}, {"Flags"}}};
  for (const Change& change : estimate.speedups) {
    table.rows.push_back({change.what,
                          "+" + format_percent(change.throughput.value_or(0) / estimate.prediction->throughput() - 1),
                          price_text(change, currency), change.flags});
  }
  document.add(std::move(table));
  if (std::ranges::any_of(estimate.speedups, [](const Change& change) { return change.flags.starts_with("--gpu "); }))
    document.add(
        Paragraph{"A cost is the full price of the new parts. If you have yet to buy, plan again with that --gpu: "
                  "the other build may cost more or less than this one."});
}

}  // namespace planner
