#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/leases/selection.h"
#include "reports/document/document.h"

namespace bench::leases {

struct ProcessStatus {
  GpuProcess process;
  std::optional<ProcessOwner> owner;
};

struct CardStatus {
  CardState card;
  GpuReading reading;
  /// False if the driver does not list them.
  bool processes_known = false;
  std::vector<ProcessStatus> processes;
  std::vector<Holder> holders;
  /// Empty unless the policy reserves it.
  std::string reserved;

  /// "lost", "unusable", "leased", "busy" or "free".
  std::string state() const;
};

/// Who uses the machine's cards, at one moment.
struct Status {
  int64_t time = 0;
  bool simulated = false;
  std::vector<CardStatus> cards;
  std::vector<Ticket> queue;
  std::vector<reports::Finding> findings;
};

Status read_status(const Nvml& nvml);

/// With `one_line`, the JSON is a line of a log.
reports::Document status_view(const Status& status, bool one_line);

}  // namespace bench::leases
