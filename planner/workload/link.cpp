#include "planner/workload/link.h"

#include <algorithm>

#include "planner/workload/fitted.h"
#include "reports/gpu/expected_rates.h"
#include "reports/support/units.h"

namespace planner {

double Link::copy_rate() const {
  return measured_copy_rate.value_or(reports::pcie_limit(gen, lanes).value_or(0) * fitted().pinned_share);
}

double Link::bus_rate(int cards) const {
  const Fitted& fit = fitted();
  const double wire = copy_rate() / fit.pinned_share;
  const double modelled = route == Route::nvlink
                              ? nvlink_rate * fit.nvlink_bus_share
                              : wire * (route == Route::peer ? fit.p2p_bus_share : fit.host_bus_share);
  if (!measured_bus) return modelled;
  return cards <= measured_bus->cards ? measured_bus->rate : std::min(measured_bus->rate, modelled);
}

double Link::latency_s(double fitted_s) const {
  return std::max(fitted_s, measured_bus ? measured_bus->latency_s.value_or(0) : 0);
}

double Link::allreduce_seconds(double bytes, int cards) const {
  return cards > 1 ? 2.0 * (cards - 1) / cards * bytes / bus_rate(cards) : 0;
}

Link own_link(const Part& card) {
  const reports::GpuSpec* spec = card.spec;
  if (spec == nullptr) return {4, 16};
  const bool consumer = spec->name.starts_with("GeForce") || spec->name.starts_with("TITAN");
  const bool meshed = spec->form == reports::GpuForm::module && spec->nvlink_gb_s;
  return {spec->pcie_gen, spec->pcie_width,
          meshed     ? Route::nvlink
          : consumer ? Route::host
                     : Route::peer,
          spec->nvlink_gb_s.value_or(0) * 1e9};
}

Link slower_of(Link a, const Link& b) {
  a.gen = std::min(a.gen, b.gen);
  a.lanes = std::min(a.lanes, b.lanes);
  a.route = std::min(a.route, b.route);
  a.nvlink_rate = std::min(a.nvlink_rate, b.nvlink_rate);
  return a;
}

}  // namespace planner
