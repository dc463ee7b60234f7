#pragma once

#include <optional>
#include <string>

#include "bench/runner/request.h"
#include "reports/support/files.h"

namespace bench {

struct Scratch {
  /// An empty file that has no name, so that nothing is left behind however the run ends.
  /// Not open if the disk is too full for even that.
  reports::Descriptor file;
  std::string directory;
  /// No folder was given, and the current one cannot be written to.
  bool read_only = false;
};

/// In `directory`, else in the current one, else in /var/tmp. Throws InputError.
Scratch open_scratch(const std::optional<std::string>& directory);

/// The files that a run's benchmarks read. Each is open only if it is needed.
struct DataFiles {
  /// From --file, for reading only.
  reports::Descriptor user_file;
  Scratch scratch;

  bool uses_user_file(const Benchmark& benchmark) const;
  bool uses_scratch(const Benchmark& benchmark) const;
};

/// Throws InputError.
DataFiles open_data_files(const Request& request);

}  // namespace bench
