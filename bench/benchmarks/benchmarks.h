#pragma once

#include <string>
#include <vector>

#include "bench/worker/job.h"

namespace bench {

/// How a benchmark takes a machine's cards.
enum class Take {
  none,
  in_turn,
  /// They share nothing while it runs, so --quick may take several at once.
  independently,
  in_turn_then_jointly,
  /// A worker for each, all at the same time.
  together,
  /// One stands for all, and takes the host's place.
  first,
  pairs,
  jointly
};

/// The file that its worker is given.
enum class Reads { nothing, scratch, scratch_or_file, images };

struct Benchmark {
  std::string name;
  std::string description;
  /// "cpu" or "disk" if it runs on the host; empty if not.
  std::string host_device;
  Take cards = Take::none;
  /// A rough time on one device in the standard mode, for the progress bar.
  double seconds = 0;
  Reads reads = Reads::nothing;
  double more_seconds_on_gpu = 0;
  /// `all` leaves it out of quicker modes.
  Mode least_mode = Mode::quick;
  /// It needs the libraries for training, which on the host only gpubench-train links.
  bool trains = false;
  /// It takes long or strains the machine, so it runs only by name.
  bool on_request = false;

  bool on_gpu() const { return cards != Take::none; }
  bool between_cards() const { return cards == Take::pairs || cards == Take::jointly; }
};

/// In the order in which `all` runs them.
const std::vector<Benchmark>& benchmarks();

/// Null for a task that measures nothing.
const Benchmark* find_benchmark(const std::string& name);

}  // namespace bench
