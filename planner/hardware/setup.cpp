#include "planner/hardware/setup.h"

#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/hardware/cooling.h"
#include "planner/hardware/power.h"
#include "planner/hardware/slots.h"
#include "reports/support/units.h"

namespace planner {
namespace {

Setup memory_of(const Rig& rig) {
  Setup setup{std::max(rig.count(Kind::gpu), 1)};
  for (const Item& card : rig[Kind::gpu]) {
    const auto bytes = usable_bytes(*card.part);
    if (!bytes) return {setup.cards};
    if (!setup.capacity) setup.capacity = {*bytes, 0};
    setup.capacity->smallest = std::min(setup.capacity->smallest, *bytes);
    setup.capacity->mean += *bytes * card.count / setup.cards;
  }
  return setup;
}

Setup cards_of(const Rig& rig, const std::optional<MeasuredRates>& measured) {
  Setup setup = memory_of(rig);
  for (const Item& card : rig[Kind::gpu]) {
    const auto rates = rates_of(*card.part, measured);
    if (!rates) return memory_of(rig);
    setup.best_link = setup.rates ? slower_of(setup.best_link, own_link(*card.part)) : own_link(*card.part);
    setup.rates = setup.rates ? slower_of(*setup.rates, *rates) : rates;
  }
  setup.link = setup.best_link;
  if (measured) {
    setup.link.measured_copy_rate = measured->pcie;
    const auto was_measured = [&measured](const Item& card) { return applies_to(measured, *card.part); };
    setup.host.loader = measured->loader;
    if (std::ranges::all_of(rig[Kind::gpu], was_measured)) {
      setup.link.measured_bus = measured->bus;
      setup.steps = measured->steps;
    }
    setup.host.disk_rate = measured->disk;
  }
  apply_cap(rig, measured, setup);
  return setup;
}

void apply_slots(const Rig& rig, Link& link) {
  const Part* board = rig.one(Kind::motherboard);
  if (board == nullptr) return;
  link.lanes = std::min(link.lanes, narrowest_slot(rig).value_or(link.lanes));
  if (!board->pcie_slots.empty()) link.gen = std::min(link.gen, board->pcie_slots.front().gen.value_or(link.gen));
}

/// The data is taken to lie on the fastest drive. One that does not say is taken for an SSD.
std::optional<double> disk_rate_of(const Rig& rig) {
  if (rig[Kind::storage].empty()) return std::nullopt;
  const bool all_hard =
      std::ranges::all_of(rig[Kind::storage], [](const Item& drive) { return drive->medium == Medium::hdd; });
  return all_hard ? constants().hdd_bytes_per_s : constants().ssd_bytes_per_s;
}

}  // namespace

std::optional<double> usable_bytes(const Part& card) {
  if (!card.gb) return std::nullopt;
  if (card.spec != nullptr && card.spec->reported_mib && card.gb == card.spec->vram_gb)
    return static_cast<double>(*card.spec->reported_mib * reports::kMiB);
  return *card.gb * reports::kGiB * constants().usable_vram_share;
}

void apply_cap(const Rig& rig, const std::optional<MeasuredRates>& measured, Setup& setup) {
  setup.capped.reset();
  if (!setup.rates) return;
  for (const Item& card : rig[Kind::gpu]) {
    double full_watts = card->watts.value_or(0);
    // Measured rates already include the limit that they ran under.
    if (applies_to(measured, *card.part) && measured->gemm)
      full_watts = std::min(full_watts, measured->power_limit_w.value_or(full_watts));
    const double watts = card_watts(*card.part, rig.power_cap_w);
    if (watts >= full_watts) continue;
    const CardRates own = rig[Kind::gpu].size() == 1 ? *setup.rates : *rates_of(*card.part, measured);
    setup.capped = slower_of(setup.capped.value_or(*setup.rates), own.clocked(clock_under_cap(watts / full_watts)));
  }
}

Setup setup_of(const Rig& rig, const Conditions& conditions) {
  Setup setup = cards_of(rig, conditions.measured);
  if (!setup.rates) return setup;
  apply_slots(rig, setup.link);
  if (!setup.host.disk_rate) setup.host.disk_rate = disk_rate_of(rig);
  setup.host.cores = rig.total(Kind::cpu, &Part::cores);
  const Cooling cooling = cooling_of(rig, conditions);
  setup.slowdown = cooling.likely_slowdown();
  setup.least_slowdown = cooling.least_slowdown;
  setup.most_slowdown = cooling.most_slowdown;
  return setup;
}

Setup setup_of(const Part& card, int count, const std::optional<MeasuredRates>& measured) {
  const std::array cards{Item{&card, count}};
  Rig rig;
  rig[Kind::gpu] = cards;
  return cards_of(rig, measured);
}

Fit memory_fit(const Rig& rig, const Work& work) { return fit_of(work, memory_of(rig)); }

std::optional<double> loss_under_cap(Rig rig, const Conditions& conditions, double cap) {
  Setup setup = cards_of(rig, conditions.measured);
  if (!setup.rates) return std::nullopt;
  const Parallel parallel = fit_of(conditions.work, setup).parallel;
  const double before = predict(conditions.work, setup, parallel).throughput();
  rig.power_cap_w = cap;
  apply_cap(rig, conditions.measured, setup);
  return 1 - predict(conditions.work, setup, parallel).throughput() / before;
}

std::string describe_loss(const std::optional<double>& loss) {
  if (!loss) return "";
  return ", for " + (*loss < 0.01 ? "under 1%" : "about " + reports::format_percent(*loss)) +
         " less speed on this work";
}

std::optional<double> images_per_second(const Part& card) {
  static const Work work = default_work();
  const Setup setup = setup_of(card, 1);
  return setup.rates ? std::optional(predict(work, setup, Parallel::data).throughput()) : std::nullopt;
}

}  // namespace planner
