#include "planner/lists/list_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "planner/catalog/name_specs.h"
#include "planner/catalog/patterns.h"
#include "planner/lists/list_amounts.h"
#include "planner/lists/list_bundles.h"
#include "planner/lists/list_remarks.h"
#include "planner/lists/list_words.h"
#include "planner/lists/name_count.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::InputError;

void take_count_of(ListRow& row) {
  // The "4 x" of "4 x 120 mm fans" is what one pack holds, if a column counts the packs.
  if (row.kind == Kind::other && row.count) return;
  std::vector<std::string> pieces = reports::split(reports::replace_all(row.name, ", ", "\n"), '\n');
  std::optional<int> count = take_count(row.kind.value_or(Kind::other), pieces.front());
  for (size_t i = 1; i < pieces.size() && !count; ++i) {
    if (!matches(pieces[i], R"(^((x|×) ?[1-9]|\d\d? ?(x|×|pcs?|units?|stück|stk\.?))$)")) continue;
    count = read_count_cell(pieces[i], row.origin + ", count");
    pieces.erase(pieces.begin() + static_cast<ptrdiff_t>(i));
  }
  if (!count) return;
  if (row.count > 1 && row.count != count) {
    throw InputError(
        fmt::format("{}: the count is {}, and the name says {}. Correct one of them.", row.origin, *row.count, *count));
  }
  if (row.count != 0) row.count = count;
  row.name = reports::join(pieces);
}

/// "4x32GB, $70 each" prices a module, and "8 | 256GB (8x32GB)" counts the modules once more.
void read_ram_modules(ListRow& row, bool is_typed) {
  Part kit{Kind::ram, row.name};
  read_specs_from_name(kit);
  const int modules = kit.modules.value_or(1);
  TextMatcher total(row.name);
  if (total.has(R"(\b(\d+) ?gb(?: kit)? ?\(\d+ ?(x|×))") && total.number() != kit.gb) {
    throw InputError(fmt::format("{}: {} gives two sizes that differ. Correct one of them.", row.origin,
                                 reports::in_quotes(row.name)));
  }
  // Four kits of four modules do fill a server board.
  if (modules > 4 && row.count == modules) {
    throw InputError(
        fmt::format("{}: the count of {} could be of kits or of the modules in the name. Give the size of one module, "
                    "or a count of 1.",
                    row.origin, modules));
  }
  if (!is_typed || row.count || row.prices.size() != 1 || row.prices.front().basis != Basis::each) return;
  row.prices.front().amount.value *= modules;
}

reports::Finding unread_line(const ListRow& row) {
  const char* outcome = row.role == RowRole::part
                            ? "is of no kind that gpuplan knows, so it counts as an extra that draws no power"
                            : "was not read as a part";
  return {.code = "line_unread",
          .severity = reports::Severity::warning,
          .message = fmt::format("{}: {} {}.", row.origin, reports::in_quotes(row.text), outcome),
          .remedy = "If it is a part, start its line with its kind, as in 'GPU: 2x RTX 3090, $700 each'."};
}

void note_prose(ListRows& list) {
  constexpr size_t kMostNamed = 20;
  std::vector<std::string> numbers;
  for (const ListRow& row : list.rows) {
    if (row.role == RowRole::prose) numbers.push_back(std::to_string(row.number));
  }
  if (numbers.empty()) return;
  if (numbers.size() > kMostNamed) {
    numbers.resize(kMostNamed);
    numbers.emplace_back("and more");
  }
  list.findings.push_back(
      {.code = "line_unread",
       .severity = reports::Severity::note,
       .message = fmt::format("These lines name a part, a count or a price, and were taken for remarks: {}.",
                              reports::join(numbers)),
       .remedy = "If one is a part, list it as the others are."});
}

void complete_part(ListRow& row, ListRows& list) {
  if (!row.kind) row.kind = infer_kind(row.name);
  if (!row.kind) {
    list.findings.push_back(unread_line(row));
    row.kind = Kind::other;
  }
  if (row.is_verbatim) return;
  take_count_of(row);
  refuse_second_part(row);
  if (row.kind == Kind::ram) read_ram_modules(row, /*is_typed=*/list.usual_basis == Basis::unstated);
}

}  // namespace

void complete_parts(ListRows& list) {
  const std::vector<ListRow> rows = std::exchange(list.rows, {});
  for (ListRow row : rows) {
    if (row.role == RowRole::unread) list.findings.push_back(unread_line(row));
    if (row.role != RowRole::part) {
      list.rows.push_back(row);
      continue;
    }
    if (!row.is_verbatim) take_remarks(row.name, row);
    for (ListRow& part : row.is_verbatim ? std::vector{row} : split_bundle(row)) {
      complete_part(part, list);
      list.rows.push_back(part);
    }
  }
  note_prose(list);
}

}  // namespace planner
