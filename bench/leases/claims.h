#pragma once

#include <sys/types.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/leases/people.h"

namespace bench::leases {

/// No card can be had. The message names the cause.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Who is behind a lease or a ticket. Only `user` and `token` outlast a garbled file.
struct Holder {
  uid_t user = 0;
  std::string token;
  ProcessMark process;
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
struct Demand {
  int count = 0;
  int64_t min_free_bytes = 0;
  bool allow_busy = false;
  /// The UUIDs of the cards that it could ever have.
  std::vector<std::string> cards;
  /// The tokens of the leases that it runs under, which do not stand in its way.
  std::vector<std::string> inherited;
};

/// A place in the queue.
struct Ticket {
  Holder holder;
  int64_t number = 0;
  Demand demand;
  /// Its process lives and gives no sign of life, as after Ctrl-Z.
  bool stalled = false;
};

/// Hands a job the tokens of the leases that it runs under, with commas between.
inline constexpr const char* kTokensVariable = "GPUBENCH_LEASES";

}  // namespace bench::leases
