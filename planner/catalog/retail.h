#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "planner/catalog/product_name.h"

// The parts that shops sell, from BuildCores OpenDB. They have no prices, and nobody has verified their facts.
namespace planner {

/// A row of a file in data/retail.
struct RetailEntry {
  std::string_view maker;
  std::string_view model;
  /// What ends its name, such as "850 W Gold".
  std::string_view details;
  /// In upper case, with spaces between them.
  std::string_view part_numbers;
  /// The rest of the row.
  std::string_view facts;
  /// Of the maker and the model.
  Words words;

  std::string name() const;
};

/// The files of data/retail, as they were at build time.
std::map<std::string_view, std::string_view> retail_files();

/// A kind's file is read at its first use, so a command that looks up no such part pays nothing for it.
const std::vector<RetailEntry>& retail_entries(Kind kind);

/// The part that these entries of one model describe. A fact on which they disagree is left unknown.
Part retail_part(Kind kind, const std::vector<const RetailEntry*>& entries);

}  // namespace planner
