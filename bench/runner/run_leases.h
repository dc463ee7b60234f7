#pragma once

#include <optional>
#include <vector>

#include "bench/leases/lease_folder.h"
#include "bench/runner/schedule.h"

namespace bench {

/// The leases of a run, which end with this object.
class RunLeases {
 public:
  /// Makes the schedule around other people's cards, and leases the cards on it, in one step.
  Schedule schedule(const Request& request, Discovery discovery);

 private:
  std::optional<leases::LeaseFolder> folder_;
  std::vector<leases::Claim> leases_;
};

}  // namespace bench
