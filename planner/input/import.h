#pragma once

#include <map>
#include <string>

#include "reports/support/json.h"

// Turns other projects' data into catalog files. Both importers throw InputError if nothing can be read.
namespace planner {

struct Import {
  /// The file of the user's catalog that it replaces.
  std::string file_name;
  reports::Json catalog;
  std::map<std::string, int> kept;
  /// Records by the reason for which they were dropped.
  std::map<std::string, int> dropped;
};

/// From a checkout of BuildCores OpenDB, or its open-db folder.
Import import_opendb(const std::string& folder);

/// From a SkyPilot vms.csv. The provider is named after the file's folder.
Import import_skypilot(const std::string& file);

}  // namespace planner
