#include "planner/hardware/setup.h"

#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/hardware/cooling.h"
#include "planner/hardware/power.h"
#include "planner/hardware/slots.h"
#include "reports/support/units.h"

namespace planner {
namespace {

/// The VRAM that programs can allocate.
std::optional<double> usable_vram_bytes(const Part& card) {
  if (!card.gb) return std::nullopt;
  const bool has_reference_vram = card.spec != nullptr && card.gb == card.spec->vram_gb;
  if (has_reference_vram && card.spec->reported_mib)
    return static_cast<double>(*card.spec->reported_mib * reports::kMiB);
  return *card.gb * reports::kGiB * constants().usable_vram_share;
}

/// Only the number of cards and their VRAM.
Setup vram_model(const Rig& rig) {
  Setup setup{.cards = std::max(rig.count(Kind::gpu), 1)};
  for (const Item& card : rig[Kind::gpu]) {
    const auto bytes = usable_vram_bytes(*card.part);
    if (!bytes) return {.cards = setup.cards};
    if (!setup.capacity) setup.capacity = Capacity{.smallest = *bytes};
    setup.capacity->smallest = std::min(setup.capacity->smallest, *bytes);
    setup.capacity->mean += *bytes * card.count / setup.cards;
  }
  return setup;
}

void apply_measurements(const Rig& rig, const std::optional<MeasuredRates>& measured, Setup& setup) {
  if (!measured) return;
  setup.link.measured_copy_rate = measured->pcie;
  setup.host.loader = measured->loader;
  setup.host.disk_rate = measured->disk;
  const auto was_measured = [&measured](const Item& card) { return applies_to(measured, *card.part); };
  if (!std::ranges::all_of(rig[Kind::gpu], was_measured)) return;
  setup.link.measured_bus = measured->bus;
  setup.steps = measured->steps;
}

/// Sets `Setup::capped` from the power caps.
void apply_power_caps(const Rig& rig, const std::optional<MeasuredRates>& measured, Setup& setup) {
  setup.capped.reset();
  if (!setup.rates) return;
  for (const Item& card : rig[Kind::gpu]) {
    double full_watts = card->watts.value_or(0);
    // Measured rates already include the power limit that they ran under.
    if (applies_to(measured, *card.part) && measured->gemm)
      full_watts = std::min(full_watts, measured->power_limit_w.value_or(full_watts));
    const double watts = card_watts(*card.part, rig.power_cap_w);
    if (watts >= full_watts) continue;
    const CardRates uncapped = rig[Kind::gpu].size() == 1 ? *setup.rates : *rates_of(*card.part, measured);
    const CardRates capped = uncapped.at_clock(clock_under_cap(watts / full_watts));
    setup.capped = slower_of(setup.capped.value_or(*setup.rates), capped);
  }
}

/// The cards' VRAM, speed and link, without the limits of the other parts.
Setup gpu_model(const Rig& rig, const std::optional<MeasuredRates>& measured) {
  Setup setup = vram_model(rig);
  for (const Item& card : rig[Kind::gpu]) {
    const auto rates = rates_of(*card.part, measured);
    if (!rates) return vram_model(rig);
    const Link link = own_link(*card.part);
    if (setup.rates) {
      setup.best_link = slower_of(setup.best_link, link);
      setup.rates = slower_of(*setup.rates, *rates);
    } else {
      setup.best_link = link;
      setup.rates = rates;
    }
  }
  setup.link = setup.best_link;
  apply_measurements(rig, measured, setup);
  apply_power_caps(rig, measured, setup);
  return setup;
}

void limit_to_board_slots(const Rig& rig, Link& link) {
  const auto slots = rig.pcie_slots();
  if (slots.empty()) return;
  link.lanes = std::min(link.lanes, narrowest_slot(rig).value_or(link.lanes));
  link.gen = std::min(link.gen, slots.front().gen.value_or(link.gen));
}

/// Assumes that the data set is on the fastest drive, and that a drive of unknown type is an SSD.
std::optional<double> disk_rate_of(const Rig& rig) {
  if (rig[Kind::storage].empty()) return std::nullopt;
  const bool only_hdds =
      std::ranges::all_of(rig[Kind::storage], [](const Item& drive) { return drive->medium == Medium::hdd; });
  return only_hdds ? constants().hdd_bytes_per_s : constants().ssd_bytes_per_s;
}

}  // namespace

Setup setup_of(const Rig& rig, const Conditions& conditions) {
  Setup setup = gpu_model(rig, conditions.measured);
  if (!setup.rates) return setup;
  limit_to_board_slots(rig, setup.link);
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
  return gpu_model(rig, measured);
}

Fit memory_fit(const Rig& rig, const Work& work) { return fit_of(work, vram_model(rig)); }

std::optional<double> loss_under_cap(Rig rig, const Conditions& conditions, double cap) {
  Setup setup = gpu_model(rig, conditions.measured);
  if (!setup.rates) return std::nullopt;
  const Parallel parallel = fit_of(conditions.work, setup).parallel;
  const double before = predict(conditions.work, setup, parallel).throughput();
  rig.power_cap_w = cap;
  apply_power_caps(rig, conditions.measured, setup);
  return 1 - predict(conditions.work, setup, parallel).throughput() / before;
}

std::string describe_loss(const std::optional<double>& loss) {
  if (!loss) return "";
  if (*loss < 0.01) return ", for under 1% less speed on this workload";
  return ", for about " + reports::format_percent(*loss) + " less speed on this workload";
}

std::optional<double> images_per_second(const Part& card) {
  static const Work work = default_work();
  const Setup setup = setup_of(card, 1);
  if (!setup.rates) return std::nullopt;
  return predict(work, setup, Parallel::data).throughput();
}

}  // namespace planner
