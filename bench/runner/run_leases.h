#pragma once

#include <optional>
#include <vector>

#include "bench/leases/lease_folder.h"
#include "bench/runner/schedule.h"

namespace bench {

/// The leases of a run, which end with this object.
class RunLeases {
 public:
  /// Makes a schedule that avoids other people's cards, and leases its cards, under one lock.
  Schedule schedule(const Request& request, Discovery discovery);

 private:
  void lease_targets(const leases::LeaseFolder& folder, const Schedule& planned);

  std::optional<leases::LeaseFolder> folder_;
  std::vector<leases::LockFile> leases_;
};

}  // namespace bench
