#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/hardware/build.h"
#include "reports/support/json.h"

namespace planner {

/// A build as the user wrote it, before any name is looked up.
struct BuildFile {
  struct Line {
    /// "list.csv, row 3" or "build.json, parts[2]".
    std::string origin;
    reports::Json part;
  };
  std::string name;
  std::vector<Line> lines;
  std::optional<Circuit> circuit;
  int free_slots_between = 0;
  /// That of its prices, if it says.
  const Currency* currency = nullptr;
  /// The flags that a saved plan was made with, without their dashes.
  std::map<std::string, std::string> settings;
  bool is_plan = false;
};

/// Reads a build file, a plan, or a parts list as CSV. Throws InputError.
BuildFile read_build_file(const std::string& path);

/// Tells the user what a name that is not exact was taken for.
reports::Finding loose_match_note(const std::string& name, const Part& part);

/// Fills in each part from the catalog; what the file says wins. Throws InputError.
Build resolve(const BuildFile& file, const Catalog& catalog);

}  // namespace planner
