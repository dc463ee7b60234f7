#include "bench/system/driver.h"

#include <fmt/core.h>

#include <algorithm>

#include "bench/system/nvml_api.h"
#include "bench/system/pci.h"
#include "reports/support/text.h"

namespace bench {

using reports::Finding;
using reports::Severity;

namespace {

/// Whether a machine without a card, with or without the libraries, would give this result.
bool fits_no_card(std::optional<int> nvml_result) {
  return !nvml_result || nvml_result == nvml::kSuccess || nvml_result == nvml::kDriverNotLoaded ||
         nvml_result == nvml::kNotFound || nvml_result == nvml::kLibraryNotFound;
}

/// For cards that are on the PCI bus, bound to `drivers`, and that NVML does not list.
Finding why_cards_are_unusable(const std::vector<std::string>& drivers, std::optional<int> nvml_result) {
  const std::string on_bus = "The PCI bus has " + reports::counted(std::ssize(drivers), "NVIDIA card");
  if (std::ranges::count(drivers, "nouveau") > 0) {
    return driver_finding("driver_missing", on_bus + ", run by the nouveau driver, which has no CUDA.",
                          "Install your distribution's NVIDIA driver, blacklist nouveau, and reboot.");
  }
  if (std::ranges::count(drivers, "vfio-pci") == std::ssize(drivers)) {
    return driver_finding("driver_missing", on_bus + ", set aside for a virtual machine by vfio-pci.",
                          "Run this inside the virtual machine, or take the card out of vfio-pci's ids and reboot.");
  }
  if (!nvml_result) {
    return driver_finding("driver_missing", on_bus + ", but no NVIDIA driver is installed.",
                          "Install your distribution's NVIDIA driver. Start a container with --gpus all.");
  }
  if (nvml_result == nvml::kDriverNotLoaded) {
    return driver_finding("driver_missing", on_bus + ", but the driver is not loaded.",
                          "Reboot. If `sudo modprobe nvidia` fails, check Secure Boot and the kernel headers.");
  }
  return driver_finding("driver_failed",
                        fmt::format("{}, but the driver shows none (NVML result {}).", on_bus, *nvml_result),
                        "Check your access to /dev/nvidia*, and look for NVRM lines in `sudo dmesg`.");
}

}  // namespace

Finding driver_finding(const std::string& code, const std::string& message, const std::string& remedy) {
  return {code, Severity::error, std::nullopt, message, remedy};
}

CardProblem card_problem_of(const std::string& id, int nvml_result) {
  switch (nvml_result) {
    case nvml::kNoPermission:
      return {"this user has no permission for it"};
    case nvml::kBlockedBySystem:
      return {"the system blocks access to it, as a container or a job scheduler does"};
    case nvml::kResetRequired:
      return {"it needs a reset",
              Finding{"reset_required", Severity::error, id, id + " needs a reset before it can be used again.",
                      "Stop its jobs and run `sudo nvidia-smi --gpu-reset`, or reboot. `sudo dmesg` shows the Xid that "
                      "led to it."}};
    case nvml::kInsufficientPower:
      return {"its power cables are not attached properly",
              Finding{"power_cables", Severity::error, id,
                      "The driver says that the power cables of " + id + " are not attached properly.",
                      "Power the machine off, and reseat the power connectors at the card and at the PSU."}};
    default:
      return {"it does not answer the driver",
              Finding{"gpu_lost", Severity::error, id, id + " has fallen off the bus, or no longer answers the driver.",
                      "Power the machine off, and check the card's seating, riser and power cables. `sudo dmesg` shows "
                      "the Xid."}};
  }
}

std::optional<Finding> why_no_gpus(std::optional<int> nvml_result) {
  if (nvml_result == nvml::kVersionMismatch) {
    return driver_finding("driver_mismatch", "The NVIDIA libraries and the kernel's driver are of different versions.",
                          "Reboot, which loads the driver that was last installed.");
  }
  if (nvml_result == nvml::kBlockedBySystem) {
    return driver_finding("driver_blocked", "An NVIDIA driver is installed, and the system blocks access to it.",
                          "Start a container with --gpus all, or ask the scheduler for a GPU. Under WSL, run "
                          "`wsl --update` and `wsl --shutdown` in Windows.");
  }
  if (nvml_result == nvml::kInsufficientPower) {
    return driver_finding("power_cables",
                          "The driver does not start, because the power cables of a card are not attached properly.",
                          "Power the machine off, and reseat the power connectors at each card and at the PSU.");
  }
  const std::vector<std::string> drivers = drivers_of_nvidia_cards();
  if (drivers.empty() && fits_no_card(nvml_result)) return std::nullopt;
  // WSL and some sandboxes show no PCI bus.
  if (drivers.empty()) {
    return driver_finding(
        "driver_failed",
        fmt::format("An NVIDIA driver is installed, and does not start (NVML result {}).", *nvml_result),
        "See whether nvidia-smi works, and check your access to /dev/nvidia* or /dev/dxg.");
  }
  return why_cards_are_unusable(drivers, nvml_result);
}

}  // namespace bench
