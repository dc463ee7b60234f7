#include "tests/sim/scenario.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "reports/io/json.h"
#include "reports/units.h"

namespace sim {

void fields(auto& field, Card& card) {
  field.required("model", card.model);
  field("name", card.name);
  field("pcie_gen", card.pcie_gen);
  field("pcie_width", card.pcie_width);
  field("slot_width", card.slot_width);
  field("behind_chipset", card.behind_chipset);
  field("speed", card.speed);
  field("used_mib", card.used_mib);
  field("utilization", card.utilization);
  field("processes", card.processes);
  field("pids", card.pids);
  field("busy_for_s", card.busy_for_s);
  field("display", card.display);
  field("prohibited", card.prohibited);
  field("nvlink", card.nvlink);
  field("pcie_switch", card.pcie_switch);
  field("numa_node", card.numa_node);
  field("telemetry", card.telemetry);
  field("mig", card.mig);
  field("fault", card.fault);
  field("fault_in", card.fault_in);
  field("fault_after_s", card.fault_after_s);
  field("power_limit_w", card.power_limit_w);
  field("steady_c", card.steady_c);
  field("fan_percent", card.fan_percent);
  field("ecc_errors", card.ecc_errors);
  field("pcie_replays", card.pcie_replays);
}

void fields(auto& field, Scenario& scenario) {
  field.required("gpus", scenario.gpus);
  field("driver", scenario.driver);
  field("gpudirect", scenario.gpudirect);
  field("pinned_limit_mib", scenario.pinned_limit_mib);
  field("context_s", scenario.context_s);
  field("nccl", scenario.nccl);
  field("cudnn", scenario.cudnn);
}

namespace {

constexpr size_t kMostCards = 16;

std::string make_uuid(const std::string& prefix, const Card& card) {
  const std::string identity = fmt::format("{} {} {}", prefix, card.index, card.spec.name);
  std::seed_seq seed(identity.begin(), identity.end());
  std::mt19937 random(seed);
  std::string uuid = prefix + "-########-####-####-####-############";
  for (char& c : uuid) c = c == '#' ? "0123456789abcdef"[random() % 16] : c;
  return uuid;
}

void complete(Card& card, const std::string& file, const reports::JsonPath& path) {
  card.spec = reports::require_gpu(card.model, fmt::format("{}: gpus[{}].model", file, card.index));
  if (card.name.empty()) card.name = "NVIDIA " + card.spec.name;
  if (card.pcie_gen == 0) card.pcie_gen = card.spec.pcie_gen;
  if (card.slot_width == 0) card.slot_width = 16;
  if (card.pcie_width == 0) card.pcie_width = std::min(card.spec.pcie_width, card.slot_width);
  card.uuid = make_uuid("GPU", card);
  card.mig_uuid = make_uuid("MIG", card);
  const auto require = [&path](const char* key, double value, double least, double most) {
    if (value < least || value > most)
      reports::JsonPath{&path, key}.fail(fmt::format("must be from {} to {}", least, most));
  };
  require("pcie_gen", card.pcie_gen, 1, 6);
  require("slot_width", card.slot_width, 1, 16);
  require("pcie_width", card.pcie_width, 1, card.slot_width);
  require("speed", card.speed, 0.001, 100);
  require("used_mib", static_cast<double>(card.used_mib), 0, static_cast<double>(card.memory_bytes()) / reports::kMiB);
  require("utilization", card.utilization, 0, 100);
  require("steady_c", card.steady_c.value_or(40), 40, 160);
  require("power_limit_w", card.power_limit_w.value_or(card.spec.tdp_w), 10, card.spec.tdp_w);
}

}  // namespace

int64_t Card::memory_bytes() const {
  return spec.reported_mib.value_or(static_cast<int>(spec.vram_gb * 1024)) * reports::kMiB;
}

double Card::unthrottled_c() const {
  constexpr double kIdleC = 40;
  constexpr double kWarmingSeconds = 120;
  return steady_c ? std::lerp(*steady_c, kIdleC, std::exp(-worked_s / kWarmingSeconds)) : 0;
}

double Card::clock_share() const {
  if (fault == Fault::power_brake) return 382.0 / spec.boost_mhz;
  const double heat = fault == Fault::thermal ? 0.75 : 1 - 0.01 * std::max(0.0, unthrottled_c() - kThrottleC);
  return heat * std::pow(power_limit_w.value_or(spec.tdp_w) / spec.tdp_w, 0.7);
}

Scenario parse_scenario(const std::string& text, const std::string& file) {
  auto scenario = reports::read_as<Scenario>(reports::parse_json(text, file), file);
  const reports::JsonPath root{nullptr, file};
  const reports::JsonPath gpus{&root, "gpus"};
  if (scenario.gpus.size() > kMostCards) gpus.fail("is past the limit of 16 cards");
  for (unsigned index = 0; index < scenario.gpus.size(); ++index) {
    scenario.gpus[index].index = index;
    complete(scenario.gpus[index], file, {&gpus, {}, index});
  }
  return scenario;
}

}  // namespace sim
