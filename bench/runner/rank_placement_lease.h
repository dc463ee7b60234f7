#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/cluster/world.h"
#include "bench/leases/lease_folder.h"
#include "bench/leases/selection.h"

namespace bench::cluster {

/// What is wrong with the words of --device on this node, or "".
std::string check_device_names(const std::vector<leases::CardState>& cards, const std::vector<std::string>& words,
                               bool one_node);

/// Gives each rank of a node a card of its own, and holds this rank's lease.
class RankLease {
 public:
  /// `visible` has the UUIDs that this rank may use, and `words` is from --device.
  RankLease(const std::vector<leases::CardState>& cards, const std::vector<std::string>& visible,
            const std::vector<std::string>& words);

  /// Every rank must call it. Throws StartupError.
  const leases::CardState& acquire(const World& world);

 private:
  leases::LeaseState read_state() const;
  std::string why_left_out(const leases::CardState& card, const leases::Reasons& unavailable, bool named) const;
  std::string describe_shortage(const std::vector<std::string>& assigned) const;
  std::string try_lease(const leases::CardState& card);

  std::vector<leases::CardState> cards_;
  leases::Policy policy_ = leases::read_policy();
  leases::GpuRequest request_{.allow_busy = true, .inherited = leases::inherited_tokens()};
  /// The UUIDs that this rank could take, and a reason for each card that it sees and cannot take.
  std::vector<std::string> free_;
  std::vector<std::string> left_out_;
  std::optional<leases::LeaseFolder> folder_;
  std::optional<leases::LockFile> lease_;
};

}  // namespace bench::cluster
