#include "reports/model/collectives.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "reports/support/units.h"

namespace reports {
namespace {

int count_in(const Params& params, const char* key) {
  return static_cast<int>(std::clamp(number_of(params, key).value_or(1), 1.0, 1e6));
}

void fit_line(const std::map<double, double>& seconds_by_bytes, SweepFit& fit) {
  for (const auto& [bytes, seconds] : seconds_by_bytes) {
    if (bytes <= 64.0 * kKiB) fit.latency_s = std::min(fit.latency_s.value_or(seconds), seconds);
  }
  const auto [bytes, seconds] = *seconds_by_bytes.rbegin();
  if (bytes < kMiB) return;
  // Where latency is most of the time, noise would decide the slope.
  const double moving = std::max(seconds - fit.latency_s.value_or(0), seconds / 2);
  fit.bus_rate = bytes * bus_factor(fit.collective, fit.ranks).value_or(1) / moving;
}

}  // namespace

std::optional<double> bus_factor(std::string_view collective, double ranks) {
  if (collective == "allreduce") return 2 * (ranks - 1) / ranks;
  if (collective == "allgather" || collective == "reduce_scatter") return (ranks - 1) / ranks;
  return std::nullopt;
}

std::vector<SweepFit> fit_sweeps(const Report& report) {
  std::map<std::tuple<std::string, std::string, bool, int, int>, std::map<double, double>> sweeps;
  for (const Result& result : report.results) {
    const int ranks = count_in(result.params, "ranks");
    const double moved =
        number_of(result.params, "bytes").value_or(0) * bus_factor(result.benchmark, ranks).value_or(0);
    if (moved <= 0 || !is_usable(result) || result.unit != "B/s") continue;
    sweeps[{result.benchmark, text_of(result.params, "backend"), device_kind(result.device) == "gpu", ranks,
            count_in(result.params, "nodes")}][number_of(result.params, "bytes").value_or(0)] =
        moved / result.value.value_or(1);
  }
  std::vector<SweepFit> fits;
  fits.reserve(sweeps.size());
  for (const auto& [key, sweep] : sweeps) {
    const auto& [collective, backend, on_gpus, ranks, nodes] = key;
    fit_line(sweep, fits.emplace_back(SweepFit{collective, backend, on_gpus, ranks, nodes}));
  }
  return fits;
}

}  // namespace reports
