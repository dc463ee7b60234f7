#include "planner/workload/link.h"

#include <algorithm>

#include "planner/workload/fitted.h"
#include "reports/gpu/expected_rates.h"
#include "reports/support/units.h"

namespace planner {
namespace {

double modelled_bus_rate(const Link& link) {
  const Fitted& fit = fitted();
  if (link.route == Route::nvlink) return link.nvlink_rate * fit.nvlink_bus_share;
  const double pcie_rate = link.copy_rate() / fit.pinned_share;
  if (link.route == Route::peer) return pcie_rate * fit.p2p_bus_share;
  return pcie_rate * fit.host_bus_share;
}

Route route_of(const reports::GpuSpec& spec) {
  if (spec.form == reports::GpuForm::module && spec.nvlink_gb_s) return Route::nvlink;
  if (spec.name.starts_with("GeForce") || spec.name.starts_with("TITAN")) return Route::host;
  return Route::peer;
}

}  // namespace

double Link::copy_rate() const {
  return measured_copy_rate.value_or(reports::pcie_limit(gen, lanes).value_or(0) * fitted().pinned_share);
}

double Link::bus_rate(int cards) const {
  if (!measured_bus) return modelled_bus_rate(*this);
  if (cards <= measured_bus->cards) return measured_bus->rate;
  return std::min(measured_bus->rate, modelled_bus_rate(*this));
}

double Link::latency_s(double fitted_s) const {
  if (!measured_bus) return fitted_s;
  return std::max(fitted_s, measured_bus->latency_s.value_or(0));
}

double Link::allreduce_seconds(double bytes, int cards) const {
  if (cards < 2) return 0;
  return 2.0 * (cards - 1) / cards * bytes / bus_rate(cards);
}

Link own_link(const Part& card) {
  if (card.spec == nullptr) return {.gen = 4, .lanes = 16};
  const reports::GpuSpec& spec = *card.spec;
  return {.gen = spec.pcie_gen,
          .lanes = spec.pcie_width,
          .route = route_of(spec),
          .nvlink_rate = spec.nvlink_gb_s.value_or(0) * 1e9};
}

Link slower_of(Link a, const Link& b) {
  a.gen = std::min(a.gen, b.gen);
  a.lanes = std::min(a.lanes, b.lanes);
  a.route = std::min(a.route, b.route);
  a.nvlink_rate = std::min(a.nvlink_rate, b.nvlink_rate);
  return a;
}

}  // namespace planner
