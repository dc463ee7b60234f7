#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/lists/list_row.h"
#include "planner/lists/spreadsheet.h"

namespace planner {

/// What each column of a table of parts holds.
struct ListColumns {
  std::optional<size_t> kind;
  size_t name = 0;
  std::optional<size_t> maker;
  std::vector<size_t> details;
  std::optional<size_t> count;
  std::vector<std::pair<size_t, Basis>> prices;
  /// Tax, shipping and discounts that the price already includes.
  bool has_charges = false;
  /// By the key of a build file, or of a setting such as "circuit".
  std::map<std::string, size_t> facts;
  std::vector<size_t> unread;
};

/// How many of these cells are headings of a parts list. Zero if they are no heading row.
int count_known_headings(const Cells& cells);

/// From the headings, and from the cells where a heading such as "Item" or "Amount" has several meanings. Throws an
/// InputError that starts with `origin`.
ListColumns read_columns(const Grid& grid, const std::string& origin);

}  // namespace planner
