#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "bench/system/nvml.h"
#include "reports/support/finding.h"

namespace bench::leases {

/// A card or a MIG slice, as the driver shows it.
struct CardState {
  /// For a slice, the `id` and `pci_address` are those of its card.
  reports::Gpu gpu;
  nvml::Device handle = nullptr;
  /// Empty unless this is a slice.
  std::string parent_uuid;
  std::string instances;
  /// Why no job can run on it; empty if one can.
  std::string unusable;
  /// NVML's result code if the driver reports an error for the card.
  std::optional<int> error;
  /// The peak VRAM use and the mean load over a sampling window.
  GpuUse use;

  std::string uuid() const { return gpu.uuid.value_or(""); }
  std::optional<reports::Finding> fault() const;
  bool is_lost() const { return fault() && fault()->code == "gpu_lost"; }
  bool is_slice() const { return !parent_uuid.empty(); }
  /// "gpu0", or "gpu0 slice 1/0".
  std::string title() const { return is_slice() ? gpu.id + " slice " + instances : gpu.id; }
};

/// Ends the program with a message if this object still exists after a minute, which means that the driver hangs.
class DriverDeadline {
 public:
  explicit DriverDeadline(double extra_seconds = 0);
  DriverDeadline(const DriverDeadline&) = delete;
  DriverDeadline& operator=(const DriverDeadline&) = delete;
  ~DriverDeadline();

 private:
  struct sigaction before_{};
  unsigned pending_ = 0;
};

/// In nvidia-smi's order, with each card's slices after it.
std::vector<CardState> list_cards(const Nvml& nvml);

/// One reading of each card's use. Its load may be a short spike.
void read_use(const Nvml& nvml, std::vector<CardState>& cards);

/// Samples the cards' use for this long, and longer if only its load makes one look busy. A card that fails meanwhile
/// is marked as unusable.
void sample_use(const Nvml& nvml, std::vector<CardState>& cards, double seconds);

/// Why the driver lists no card.
reports::Finding why_no_cards(const Nvml& nvml);

/// How badly two cards are connected: 0 over NVLink, and more for each bridge and for each halving of the lanes.
int link_cost(const Nvml& nvml, const CardState& from, const CardState& to);

}  // namespace bench::leases
