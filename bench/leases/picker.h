#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/leases/choice.h"
#include "bench/leases/lease_folder.h"

namespace bench::leases {

struct Wish {
  /// Without its `cards`, which the picker works out.
  Demand demand;
  double window_s = 0;
  /// How long to queue; 0 for not at all.
  double wait_s = 0;
  bool indices = false;
  /// False to look without taking a lease.
  bool lease = true;
  std::string program;
  /// The UUIDs that CUDA sees, for a mask that only CUDA can read.
  std::function<std::vector<std::string>()> ask_cuda;
};

struct Picked {
  std::vector<reports::Gpu> gpus;
  /// For CUDA_VISIBLE_DEVICES.
  std::string mask;
  /// For kTokensVariable.
  std::string tokens;
};

/// Chooses cards and leases them in one step. The leases end with this object, unless the process execs first.
class Picker {
 public:
  explicit Picker(Wish wish);

  /// Throws Unavailable.
  Picked pick();

  /// Each card and what kept it from being picked, once `pick` has failed.
  std::vector<std::string> explanation() const;
  bool is_simulated() const { return simulated_; }

 private:
  std::string lasting_obstacle(const CardState& card) const;
  void require_possible();
  void look_at_cards();
  void keep_place(LeaseFolder& folder);
  bool attempt(LeaseFolder& folder);
  bool try_round(LeaseFolder& folder, double window_s);
  void choose_now(const LeaseFolder& folder, bool with_queue);
  std::string shortage() const;
  Picked hand_over(const LeaseFolder& folder);

  Wish wish_;
  Policy policy_;
  Nvml nvml_;
  bool simulated_ = false;
  std::vector<CardState> cards_;
  std::optional<std::set<std::string>> mask_;
  Choice choice_;
  size_t ahead_ = 0;
  bool locked_out_ = false;
  std::optional<LeaseFolder> folder_;
  std::optional<Claim> ticket_;
  int64_t ticket_number_ = 0;
  std::vector<std::string> cards_on_ticket_;
  std::vector<Claim> leases_;
};

}  // namespace bench::leases
