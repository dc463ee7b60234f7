#pragma once

#include <optional>
#include <string>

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

/// Opens the file of --file for reading only. Throws InputError.
reports::Descriptor open_user_file(const std::string& path);

}  // namespace bench
