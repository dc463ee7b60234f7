#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/money.h"
#include "planner/catalog/part.h"
#include "planner/catalog/region.h"
#include "reports/support/finding.h"
#include "reports/support/json.h"

namespace planner {

/// Past this a line is no part, and would be slow to read.
inline constexpr size_t kMaxLineLength = 1000;
inline constexpr size_t kMaxListRows = 2000;
inline constexpr size_t kMaxListParts = 200;

/// What an amount is the price of.
enum class Basis { unstated, each, all };

struct Price {
  Amount amount;
  Basis basis = Basis::unstated;
  /// The second amount of "$230 + $15 shipping".
  bool is_charge = false;
};

enum class RowRole {
  part,
  /// A total or a subtotal.
  sum,
  /// Tax, shipping or a discount.
  charge,
  /// A title or a footer, with nothing to read.
  remark,
  /// A sentence about the build that holds a part, a count or a price.
  prose,
  /// It may hold a part, a count or a price, and was not understood.
  unread,
};

/// A line of a parts list, whatever its format.
struct ListRow {
  size_t number = 0;
  /// "list.txt, line 7".
  std::string origin;
  /// As it was written, without markup.
  std::string text;
  RowRole role = RowRole::part;
  std::optional<Kind> kind;
  std::string name;
  std::optional<int> count;
  std::vector<Price> prices;
  /// Under the keys of a build file.
  reports::Json facts = reports::Json::object();
  /// The row is from gpuplan's own CSV, so its name is complete and holds no count or remark.
  bool is_verbatim = false;
};

struct ListRows {
  std::vector<ListRow> rows;
  /// Columns and lines that were not understood.
  std::vector<reports::Finding> findings;
  std::optional<Circuit> circuit;
  int free_slots_between = 0;
  /// A column of prices is for one unit unless it says otherwise. A typed "2x RTX 3090 $1400" could be either.
  Basis usual_basis = Basis::unstated;
  /// The table has columns such as a discount, which explain a line's total that is not its count times its price.
  bool has_charges_in_rows = false;
};

/// A line that was not understood may be a part too.
inline bool has_too_many_parts(const ListRows& list) {
  const auto is_part = [](const ListRow& row) { return row.role == RowRole::part || row.role == RowRole::unread; };
  return static_cast<size_t>(std::ranges::count_if(list.rows, is_part)) > kMaxListParts;
}

}  // namespace planner
