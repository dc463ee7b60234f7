#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/report.h"

namespace bench::leases {

/// Whether the word, in lower case, is the card's index, its id, or the start of its UUID.
bool names_card(const std::string& word, const std::string& id, const std::string& uuid);

/// Whether one of a reservation's `cards` names this card.
bool entry_names_card(const reports::Scalar& entry, const std::string& id, const std::string& uuid);

struct Reservation {
  /// nvidia-smi indices, UUIDs and their prefixes.
  std::vector<reports::Scalar> cards;
  std::vector<std::string> users;
  std::vector<std::string> groups;
  std::string reason;

  bool covers(const std::string& id, const std::string& uuid) const;
  /// "reserved for ada (thesis)".
  std::string describe() const;
};

/// The administrator's rules. The default has none.
struct Policy {
  std::optional<int> max_per_user;
  /// Caps for single users, which override `max_per_user`.
  std::map<std::string, int> users;
  std::vector<Reservation> reserved;
  /// Keys that this release does not know, which may be typos.
  std::vector<std::string> unknown_keys;

  std::optional<int> cap_of(const std::string& user) const;
  /// Why this process's user may not have the card; empty if they may.
  std::string why_reserved(const std::string& id, const std::string& uuid) const;
};

std::string policy_path();

/// The warning for one of `Policy::unknown_keys`.
std::string unknown_key_warning(const std::string& key);

/// Throws InputError.
Policy read_policy();

}  // namespace bench::leases
