#include "planner/lists/list_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "planner/catalog/chips.h"
#include "planner/catalog/name_specs.h"
#include "planner/catalog/patterns.h"
#include "planner/lists/list_amounts.h"
#include "planner/lists/list_words.h"
#include "planner/lists/name_count.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::InputError;

/// The pieces of a name between which "+", "and" or a comma stands.
std::vector<std::string> pieces_of(const std::string& name, const std::string& separator) {
  std::vector<std::string> pieces = reports::split(std::regex_replace(name, compiled(separator), "\n"), '\n');
  for (std::string& piece : pieces)
    piece = reports::trim(std::regex_replace(piece, compiled(R"( (combo|bundle)\b)"), ""));
  return pieces;
}

std::optional<Kind> kind_of_piece(const std::string& piece) {
  if (!matches(piece, R"(\d)")) return std::nullopt;
  return infer_kind(piece);
}

/// The first part bears the price of a bundle, unless it is for each.
std::vector<ListRow> split_bundle(const ListRow& row) {
  const std::vector<std::string> pieces = pieces_of(row.name, R"( (\+|&|/|and) )");
  const auto is_main_part = [](const std::string& piece) {
    return kind_of_piece(piece).value_or(Kind::other) != Kind::other;
  };
  // A shop's title has "Black / White", and "with a side panel and a 400 W PSU".
  const bool is_title = matches(row.name, R"(\b(black|white|silver|gray|blue|red|green) / | (with|w/).* (and|/) )") ||
                        (row.name.find(", ") != std::string::npos && !matches(row.name, R"(\+)"));
  if (pieces.size() < 2 || is_title || !std::ranges::all_of(pieces, is_main_part)) return {row};
  std::vector<ListRow> parts;
  for (const std::string& piece : pieces) {
    ListRow& part = parts.emplace_back(row);
    part.name = piece;
    part.kind = kind_of_piece(piece);
    if (parts.size() > 1 && !row.prices.empty() && row.prices.front().basis != Basis::each)
      part.prices = {{.basis = Basis::all}};
  }
  return parts;
}

/// Whether what follows a comma is a part of its own, and no description of the first.
bool is_second_part(std::string piece, const std::string& first, Kind kind) {
  const bool has_count = take_count(Kind::gpu, piece).has_value();
  if (matches(piece, R"(\d{3}.*[a-z]|[a-z].*\d{3}|0[5-9]0)") &&
      (has_count || (kind != Kind::ram && kind != Kind::psu))) {
    const reports::GpuSpec* chip = match_chip(piece, "").chip;
    if (chip != nullptr) return has_count || kind != Kind::gpu || chip != find_chip_in_product_name(first);
  }
  // A shop's long title goes on to say what the part works with.
  constexpr size_t kMostTypedWords = 5;
  if (reports::split(first, ' ').size() > kMostTypedWords) return false;
  const bool has_own_size =
      matches(piece, R"(^\d+ ?(gb (of )?(ddr|ram)|w (psu|power)|tb (ssd|nvme|hdd))|^(\w+ ){0,3}\w*\d{4,5}[a-z]\w*$)");
  if (!has_own_size) return false;
  const Kind own_kind = infer_kind(piece).value_or(Kind::other);
  return own_kind != kind && own_kind != Kind::other;
}

void refuse_second_part(const ListRow& row) {
  if (row.kind == Kind::other) return;
  const std::vector<std::string> pieces = pieces_of(row.name, R"([,;] | (\+|&|/) )");
  const bool has_two_chips = row.kind == Kind::gpu && matches(pieces.front(), R"(\d{4}/(rtx ?)?\d{4})");
  if (has_two_chips || matches(pieces.front(), R"(\d.* (or|oder|ou|vs\.?) .*\d)"))
    throw InputError(
        fmt::format("{}: {} is a choice of parts. Name one.", row.origin, reports::in_quotes(pieces.front())));
  for (size_t i = 1; i < pieces.size(); ++i) {
    if (!is_second_part(pieces[i], pieces.front(), *row.kind)) continue;
    throw InputError(fmt::format("{}: {} looks like a second part. Put each part on its own line.", row.origin,
                                 reports::in_quotes(pieces[i])));
  }
}

void take_count_of(ListRow& row) {
  // The "4 x" of "4 x 120 mm fans" is what one pack holds, if a column counts the packs.
  if (row.kind == Kind::other && row.count) return;
  std::vector<std::string> pieces = pieces_of(row.name, ", ");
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
  // Four kits of four would be as likely a slip, but some boards take that many.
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
