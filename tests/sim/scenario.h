#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/gpu_specs.h"

// The machine to simulate. docs/simulator.md describes the keys.
namespace sim {

enum class Fault { none, wrong_result, hang, crash, lost, thermal, power_brake, p2p_hang, p2p_corrupt };
inline std::vector<std::string> names_of(Fault /*tag*/) {
  return {"none", "wrong_result", "hang", "crash", "lost", "thermal", "power_brake", "p2p_hang", "p2p_corrupt"};
}

enum class Work { gemm, kernel, copy };
inline std::vector<std::string> names_of(Work /*tag*/) { return {"gemm", "kernel", "copy"}; }

enum class Driver { ok, absent, too_old, mismatch, suspended };
inline std::vector<std::string> names_of(Driver /*tag*/) {
  return {"ok", "absent", "too_old", "mismatch", "suspended"};
}

enum class GpuDirect { absent, works, refused };
inline std::vector<std::string> names_of(GpuDirect /*tag*/) { return {"absent", "works", "refused"}; }

struct Card {
  std::string model;
  std::string name;
  int pcie_gen = 0;
  int pcie_width = 0;
  int slot_width = 0;
  bool behind_chipset = false;
  double speed = 1;
  int64_t used_mib = 0;
  int utilization = 0;
  int processes = 0;
  /// Real processes to list beside those, which are made up.
  std::vector<int> pids;
  /// The seconds after a process's start at which that use ends.
  std::optional<double> busy_for_s;
  bool display = false;
  bool prohibited = false;
  /// Cards with the same number are joined by NVLink, hang on one PCIe switch, or belong to one socket.
  std::optional<int> nvlink;
  std::optional<int> pcie_switch;
  int numa_node = 0;
  bool telemetry = true;
  bool mig = false;
  Fault fault = Fault::none;
  /// The work that the fault strikes; all if not given.
  std::optional<Work> fault_in;
  /// The seconds of work after which the fault begins.
  double fault_after_s = 0;
  std::optional<double> power_limit_w;
  /// The temperature that it would reach under load if it did not throttle.
  std::optional<double> steady_c;
  int fan_percent = 60;
  /// For each minute of work.
  std::optional<double> ecc_errors;
  double pcie_replays = 0;

  double worked_s = 0;

  reports::GpuSpec spec;
  unsigned index = 0;
  std::string uuid;
  std::string mig_uuid;

  unsigned bus() const { return 0x10 * (index + 1) % 0xFF; }
  int64_t memory_bytes() const;
  /// How far its work so far would have heated it, if it did not throttle.
  double unthrottled_c() const;
  /// What heat, its power limit or the power brake leaves of its clock.
  double clock_share() const;
  bool strikes(Fault kind, Work work) const {
    return fault == kind && worked_s >= fault_after_s && fault_in.value_or(work) == work;
  }
};

struct Scenario {
  std::vector<Card> gpus;
  Driver driver = Driver::ok;
  GpuDirect gpudirect = GpuDirect::absent;
  std::optional<int64_t> pinned_limit_mib;
  double context_s = 0;
  bool nccl = true;
  bool cudnn = true;
};

inline constexpr double kThrottleC = 83;

/// The chipset's link to the CPU, which the cards behind it share.
inline constexpr int kChipsetGen = 4;
inline constexpr int kChipsetWidth = 4;

inline constexpr const char* kScenarioVariable = "GPUBENCH_SIM_SCENARIO";

/// Fills in the defaults of a healthy idle card. Throws InputError.
Scenario parse_scenario(const std::string& text, const std::string& file);

}  // namespace sim
