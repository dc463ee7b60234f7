#pragma once

#include <optional>
#include <string>

#include "bench/system/stopwatch.h"

namespace bench {

/// A bar with the time remaining on a terminal; elsewhere, one line for each stage. All on stderr.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Sets the expected seconds of all the stages to come.
  void expect(double seconds);
  void begin_stage(const std::string& title, double expected_seconds);
  /// Redraws, given the share of the stage's cases that are done.
  void update(double stage_share);
  void print_line(const std::string& text) const;

 private:
  double seconds_left(double done) const;

  bool on_terminal_;
  Stopwatch since_start_;
  std::optional<Stopwatch> since_drawn_;
  std::string title_;
  double total_ = 0;
  double before_stage_ = 0;
  double stage_ = 0;
};

}  // namespace bench
