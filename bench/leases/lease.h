#pragma once

#include <sys/types.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/leases/users.h"

namespace bench::leases {

/// No card can be leased. The message says why.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The owner of a lease or a ticket. If its file is corrupt, only `user` and `token` are known.
struct Holder {
  uid_t user = 0;
  std::string token;
  ProcessIdentity process;
  std::string program;
  /// In seconds since 1970.
  int64_t since = 0;
};

struct Lease {
  Holder holder;
  /// The UUID of a card or of a MIG slice.
  std::string card;
};

/// What a job asks for.
struct GpuRequest {
  int count = 0;
  int64_t min_free_bytes = 0;
  bool allow_busy = false;
  /// The UUIDs of the cards that could serve it once they are free.
  std::vector<std::string> cards;
  /// The tokens of the leases that it already runs under. It may use their cards.
  std::vector<std::string> inherited;
};

/// A place in the queue.
struct Ticket {
  Holder holder;
  int64_t number = 0;
  GpuRequest request;
  /// Its process exists but no longer touches the ticket, as after Ctrl-Z.
  bool stopped = false;
};

/// The environment variable that passes a job the tokens of the leases that it runs under, separated by commas.
inline constexpr const char* kTokensVariable = "GPUBENCH_LEASES";

}  // namespace bench::leases
