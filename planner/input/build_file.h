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
  /// The currency of its prices. Null if the file does not say.
  const Currency* currency = nullptr;
  /// The flags that a saved plan was made with, without their dashes.
  std::map<std::string, std::string> settings;
  bool is_plan = false;
  NameUse name_use = NameUse::part_in_a_list;
  /// For a parts list: what was not understood, and what each line was read as.
  std::vector<reports::Finding> findings;
  std::vector<EchoedLine> echo;
};

/// Reads a build file, a plan, or a parts list. Throws InputError.
BuildFile read_build_file(const std::string& path);

/// Tells the user which part an inexact name was matched to.
reports::Finding loose_match_note(const std::string& name, const PartLookup& found);

/// Fills in each part from the catalog. Facts in the file override the catalog's. Throws InputError.
Build resolve(const BuildFile& file, const Catalog& catalog);

}  // namespace planner
