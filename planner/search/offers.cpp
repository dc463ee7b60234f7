#include "planner/search/offers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/ready_made.h"
#include "planner/hardware/machine_model.h"
#include "planner/search/speed_checks.h"
#include "planner/workload/engine.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::name_of;

bool sets_the_price(const Part& part) {
  return part.kind == Kind::gpu || part.kind == Kind::cpu || part.kind == Kind::ram;
}

/// Adds the flags that turn the user's workload into the one that the machine runs.
void add_workload_changes(const Workload& asked, const Workload& run, Recipe& recipe) {
  if (run.offload && !asked.offload) recipe.flags.emplace_back("--offload", "");
  if (asked.precision_given && run.precision != asked.precision)
    recipe.flags.emplace_back("--precision", name_of(run.precision));
}

std::optional<Offer> ready_made_offer(const Part& machine, const Workload& asked) {
  const auto workload = workload_for(*machine.spec, asked);
  if (!workload) return std::nullopt;
  Offer offer{
      .kind = OfferKind::ready_made,
      .name = machine.name,
      .build = {{machine}},
      .price = machine.unit_price.value_or(0),
      .workload = *workload,
      .estimate = estimate_of(*workload, machine_model_of(machine, 1)),
      .recipe = {"estimate", {{"--gpu", machine.spec->name}, {"--ram", fmt::format("{:g}G", machine.gb.value_or(0))}}}};
  if (offer.estimate.fit.fits != true || !offer.estimate.prediction) return std::nullopt;
  if (!meets_targets(*workload, offer.estimate)) return std::nullopt;
  add_workload_changes(asked, *workload, offer.recipe);
  return offer;
}

std::string short_name(const Part& card) {
  std::string name = card.spec != nullptr ? card.spec->name : card.name;
  for (const char* needless : {"GeForce ", " Blackwell", "AI PRO "}) name = reports::replace_all(name, needless, "");
  return reports::replace_all(name, "Radeon RX", "RX");
}

std::string name_of_build(const Hardware& hardware, OfferKind kind) {
  std::string name = name_of_cards(hardware);
  if (kind != OfferKind::offload) return name;
  if (hardware.count(Kind::gpu) == 1) name = short_name(*hardware.one(Kind::gpu));
  int channels = 0;
  for (const Item& kit : hardware[Kind::ram]) channels += kit->modules.value_or(1) * kit.count;
  channels = std::min(channels, hardware.spec_of(Kind::cpu, &Part::channels).value_or(2));
  return fmt::format("{} + {:g} GB {}-ch RAM", name, hardware.known_total(Kind::ram, &Part::gb), channels);
}

void list_doubts(const Hardware& hardware, const OperatingConditions& conditions, Offer& offer) {
  for (const Rule& rule : all_rules()) {
    RuleResult result(/*with_messages=*/false);
    rule.check(hardware, conditions, result);
    if (result.status == RuleStatus::warn) offer.warnings.emplace_back(rule.name);
    if (result.status == RuleStatus::unknown) offer.unverified.emplace_back(rule.name);
  }
}

}  // namespace

std::optional<std::string> Offer::price_date() const {
  std::optional<std::string> oldest;
  for (const Part& part : build.parts) {
    if (sets_the_price(part) && part.price_date && (!oldest || part.price_date < oldest)) oldest = part.price_date;
  }
  return oldest;
}

bool Offer::is_price_estimated() const {
  return std::ranges::any_of(build.parts,
                             [](const Part& part) { return sets_the_price(part) && part.price_estimated; });
}

bool Offer::has_used_parts() const { return std::ranges::any_of(build.parts, &Part::used); }

std::string name_of_cards(const Hardware& hardware) {
  std::vector<std::string> names;
  for (const Item& card : hardware[Kind::gpu])
    names.push_back(fmt::format("{} x {}", card.count, short_name(*card.part)));
  return reports::join(names, " + ");
}

std::vector<Part> ready_made_parts(const Currency& currency) {
  std::vector<Part> parts;
  for (const ReadyMade& machine : ready_made_machines()) {
    Part& part = parts.emplace_back(reference_card(*machine.chip));
    part.name = machine.name;
    part.gb = machine.ram_gb;
    part.unit_price = std::round(convert(machine.price_usd, us_dollar(), currency) * 100) / 100;
    part.price_date = machine.price_date;
    part.source = machine.source;
    part.price_estimated = machine.price_estimated;
    if (machine.watts) part.watts = machine.watts;
  }
  return parts;
}

std::optional<Workload> as_gguf(const Workload& asked) {
  Workload workload = on_llama_cpp(asked);
  if (!workload.is_serving() || workload.stack != SoftwareStack::llama_cpp) return std::nullopt;
  workload.precision = nearest_gguf_type(workload.precision);
  if (!find_conflict(workload).empty()) return std::nullopt;
  return workload;
}

std::optional<Workload> with_offloading(const Workload& asked) {
  auto workload = as_gguf(asked);
  if (!workload) return std::nullopt;
  workload->offload = true;
  if (!find_conflict(*workload).empty()) return std::nullopt;
  return workload;
}

std::optional<Workload> workload_for(const reports::GpuSpec& chip, const Workload& asked) {
  if (chip.vendor == reports::GpuVendor::nvidia) return asked;
  return as_gguf(asked);
}

std::vector<Offer> ready_made_offers(const std::vector<Part>& machines, const OperatingConditions& conditions) {
  const Workload& asked = conditions.workload;
  // One memory cannot be split as these flags ask.
  if (!asked.is_serving() || asked.gpu_layers || asked.cpu_moe_layers) return {};
  std::vector<Offer> offers;
  for (const Part& machine : machines) {
    if (machine.unit_price > conditions.budget.value_or(INFINITY)) continue;
    if (auto offer = ready_made_offer(machine, asked)) offers.push_back(*std::move(offer));
  }
  return offers;
}

Offer offer_of(const Candidate& candidate, const OperatingConditions& conditions, const Workload& asked) {
  Offer offer{.build = build_of(candidate.hardware),
              .price = std::round(candidate.price * 100) / 100,
              .workload = conditions.workload};
  offer.build.circuit = conditions.circuit;
  const BuildHardware hardware(offer.build);
  offer.estimate = estimate_of(conditions.workload, machine_model_of(hardware, conditions));
  if (offer.estimate.fit.is_offloaded()) offer.kind = OfferKind::offload;
  offer.name = name_of_build(hardware, offer.kind);
  offer.recipe.flags = {{"--gpu", offer.card().spec->name}, {"--gpus", std::to_string(offer.card().count)}};
  add_workload_changes(asked, conditions.workload, offer.recipe);
  if (candidate.status != RuleStatus::pass) list_doubts(hardware, conditions, offer);
  return offer;
}

}  // namespace planner
