#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/leases/lease_folder.h"
#include "bench/leases/selection.h"
#include "bench/leases/visible_devices.h"

namespace bench::leases {

struct PickOptions {
  /// The picker fills in its `cards` and `inherited`.
  GpuRequest request;
  /// How long to sample the cards' load.
  double window_s = 0;
  /// How long to queue; 0 for not at all.
  double wait_s = 0;
  /// Whether the mask holds indices and not UUIDs.
  bool indices = false;
  /// False to look without taking a lease.
  bool lease = true;
  /// The job's name, which other users see.
  std::string program;
  AskCuda ask_cuda;
};

struct PickResult {
  std::vector<reports::Gpu> gpus;
  /// For CUDA_VISIBLE_DEVICES.
  std::string mask;
  /// For kTokensVariable.
  std::string tokens;
};

/// Chooses cards and leases them in one step. The leases end with this object, unless the process execs first.
class Picker {
 public:
  explicit Picker(PickOptions options);

  /// Throws Unavailable.
  PickResult pick();

  /// Each card and what kept it from being picked, once `pick` has failed.
  std::vector<std::string> explanation() const;
  bool is_simulated() const { return simulated_; }

 private:
  enum class Queue { ignore, respect };

  std::string why_ineligible(const CardState& card) const;
  std::string describe_state(const CardState& card) const;
  void refresh_cards();
  void read_mask();
  void reload_policy();
  void require_enough_eligible_cards();
  LeaseFolder& open_folder();
  void join_queue(LeaseFolder& folder);
  bool select(const LeaseFolder& folder, Queue queue);
  bool try_to_lease(LeaseFolder& folder);
  bool try_round(LeaseFolder& folder, double window_s);
  void announce_wait(const LeaseFolder& folder);
  std::string describe_shortage() const;
  std::string failure_message() const;
  std::string mask_entry(const CardState* card) const;
  PickResult finish(const LeaseFolder& folder);

  PickOptions options_;
  Policy policy_;
  Nvml nvml_;
  bool simulated_ = false;
  std::vector<CardState> cards_;
  std::optional<std::set<std::string>> mask_;
  /// The latest one of this round.
  std::optional<Selection> selection_;
  size_t jobs_ahead_ = 0;
  bool lock_timed_out_ = false;
  std::optional<LeaseFolder> folder_;
  std::optional<LockFile> ticket_;
  int64_t ticket_number_ = 0;
  std::vector<std::string> cards_on_ticket_;
  std::vector<LockFile> leases_;
};

}  // namespace bench::leases
