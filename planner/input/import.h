#pragma once

#include <map>
#include <string>

#include "reports/support/json.h"

// Turns other projects' data into catalog files. Both importers throw InputError if nothing can be read.
namespace planner {

struct Import {
  /// The file in the user's catalog folder to write it to.
  std::string file_name;
  reports::Json catalog;
  /// The number of records kept, by kind.
  std::map<std::string, int> kept;
  /// The number of records dropped, by reason.
  std::map<std::string, int> dropped;
};

/// From a checkout of BuildCores OpenDB, or its open-db folder.
Import import_opendb(const std::string& folder);

/// From a SkyPilot vms.csv. The provider is named after the file's folder.
Import import_skypilot(const std::string& file);

}  // namespace planner
