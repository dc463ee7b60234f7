// `dcgmi diag`, as a table or with -j, from DCGM 2 to 4.

#include <algorithm>

#include "reports/import/scan.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr const char* kDcgm = "dcgmi diag";
constexpr size_t kMaxMessageLength = 400;

std::optional<CheckOutcome> outcome_of(std::string_view status) {
  const std::string text = lower(trim(status));
  if (text.starts_with("pass")) return CheckOutcome::pass;
  if (text.starts_with("fail")) return CheckOutcome::fail;
  if (text.starts_with("warn")) return CheckOutcome::warn;
  if (text.starts_with("skip") || text.starts_with("not run")) return CheckOutcome::skip;
  return std::nullopt;
}

/// The cards of a list such as "0, 2" or "0-3". Without one, the outcome is that of all cards.
std::vector<std::string> cards_in(std::string_view list, Collector& collector) {
  std::vector<std::string> ids;
  for (const std::string& item : split(list, ',')) {
    const auto first = leading_number(item);
    if (!first) break;
    const double last = number_after(item, "-").value_or(*first);
    for (int step = 0; *first + step <= last; ++step) ids.push_back(collector.gpu(*first + step));
  }
  if (ids.empty()) return {"gpu"};
  return ids;
}

void append_message(std::string_view text, ToolCheck& check) {
  if (check.message.size() < kMaxMessageLength) check.message += printable(text.substr(0, kMaxMessageLength));
}

/// The tests of one category, as they are read.
class Tests {
 public:
  explicit Tests(Collector& collector) : collector_(collector) {}

  void begin_category(const std::string& name) {
    loads_card_ = name == "Integration" || name == "Hardware" || name == "Stress";
    is_in_category_ = loads_card_ || name == "Deployment";
  }

  void begin_test(const std::string& name) {
    end_test();
    test_ = printable(name);
  }

  void add_outcome(CheckOutcome outcome, std::string_view cards) {
    for (const std::string& id : cards_in(cards, collector_))
      checks_.push_back({kDcgm, test_, id, outcome, loads_card_});
  }

  /// A message goes to the card that it names, or else to those that did not pass. `continues` the one before.
  void add_message(std::string_view text, std::optional<double> card, bool continues) {
    if (!continues) card_ = card ? collector_.gpu(*card) : "";
    const bool has_own = std::ranges::count(checks_, card_, &ToolCheck::device) > 0;
    for (ToolCheck& check : checks_) {
      if (has_own ? check.device != card_ : check.outcome < worst()) continue;
      if (!continues && !check.message.empty()) check.message += ' ';
      append_message(text, check);
      // DCGM may warn of an error, and still say that the test passed.
      if (check.outcome == CheckOutcome::pass) check.outcome = CheckOutcome::warn;
    }
  }

  /// DCGM 4 gives a summary and then each card, which says more.
  void end_test() {
    const auto is_covered = [this](const ToolCheck& summary) {
      return summary.device == "gpu" && std::ranges::any_of(checks_, [&summary](const ToolCheck& check) {
               return check.device != "gpu" && check.outcome == summary.outcome;
             });
    };
    for (ToolCheck& check : checks_) {
      check.message = trim(check.message);
      if (!is_covered(check)) collector_.add_check(check);
    }
    checks_.clear();
  }

  /// One that cannot be read may have been a failure.
  void lose_outcome() { collector_.mark_incomplete(); }

  /// The rows before the first one give versions and ids.
  bool is_in_category() const { return is_in_category_; }

  bool has_test() const { return !checks_.empty(); }

 private:
  CheckOutcome worst() const { return std::ranges::max(checks_, {}, &ToolCheck::outcome).outcome; }

  Collector& collector_;
  bool loads_card_ = false;
  bool is_in_category_ = false;
  std::string test_;
  std::string card_;
  std::vector<ToolCheck> checks_;
};

/// The two cells of a row.
void read_outcome(const std::string& name, const std::string& cell, Tests& tests) {
  // DCGM 4 writes "GPU0: Pass", and earlier versions "Pass - GPUs: 0, 1".
  const bool names_card_first = cell.starts_with("GPU");
  const auto outcome = outcome_of(names_card_first ? text_after(cell, ": ") : cell);
  if (!outcome && tests.is_in_category() && !cell.empty()) tests.lose_outcome();
  if (!outcome) return;
  if (!name.empty()) tests.begin_test(name);
  std::string_view cards = text_after(cell, "GPU");
  cards.remove_prefix(std::min(cards.find_first_not_of("s: "), cards.size()));
  tests.add_outcome(*outcome, cards);
}

/// A long message is cut at the width of its cell, even inside a word, so its spaces are kept.
std::string_view message_cell(std::string_view line) {
  constexpr size_t kLeftMargin = 2;
  constexpr size_t kRightMargin = 2;
  const size_t end = line.rfind('|');
  const size_t start = line.rfind('|', end - 1) + kLeftMargin;
  if (start + kRightMargin >= end) return "";
  return line.substr(start, end - kRightMargin - start);
}

void read_table(const Lines& lines, Collector& collector) {
  Tests tests(collector);
  bool in_table = false;
  // The heading of the message that a row without a name continues.
  std::string open_message;
  for (const std::string& line : lines) {
    std::vector<std::string> cells = table_cells(line);
    keep_last(cells, 2);
    in_table |= cells == Lines{"Diagnostic", "Result"};
    if (!in_table) continue;
    if (const Lines category = words_in(text_after(line, "----- ")); category.size() > 1)
      tests.begin_category(category[0]);
    if (line.ends_with("--+") && !contains(line, "- ")) in_table = false;
    if (cells.size() != 2) continue;
    const std::string& name = cells[0];
    const bool is_message = name.starts_with("Warning") || name.starts_with("Error") || name.starts_with("Info");
    if (!name.empty()) open_message = is_message ? name : "";
    if (name.starts_with("Error") && !tests.has_test()) read_outcome("Error", "Fail", tests);
    if (cells[1].starts_with("GPU") && outcome_of(text_after(cells[1], ": "))) open_message.clear();
    if (open_message.empty()) {
      read_outcome(name, cells[1], tests);
    } else if (!open_message.starts_with("Info") && tests.has_test()) {
      const auto card = number_after(name, "GPU");
      tests.add_message(message_cell(line), card ? card : number_after(cells[1], "GPU "), name.empty());
    }
  }
  tests.end_test();
  // The table was cut short.
  if (in_table) collector.mark_incomplete();
}

/// Nothing, one item or a list of them, as versions differ.
Json list_at(const Json& object, const char* key) {
  if (!object.is_object() || !object.contains(key)) return Json::array();
  return object.at(key).is_array() ? object.at(key) : Json::array({object.at(key)});
}

std::string text_at(const Json& object, const char* key) {
  const Json list = list_at(object, key);
  if (list.empty() || list.front().is_null()) return "";
  return list.front().is_string() ? list.front().get<std::string>() : list.front().dump();
}

void read_json_result(const Json& result, Tests& tests) {
  const auto outcome = outcome_of(text_at(result, "status"));
  const std::string group = text_at(result, "entity_group");
  if (!group.empty() && group != "GPU") return;
  if (!outcome) return tests.lose_outcome();
  const std::string cards = text_at(result, "gpu_ids") + text_at(result, "gpu_id") + text_at(result, "entity_id");
  tests.add_outcome(*outcome, cards);
  for (const Json& warning : list_at(result, "warnings"))
    tests.add_message(warning.is_string() ? warning.get<std::string>() : text_at(warning, "warning"),
                      leading_number(cards), /*continues=*/false);
}

void read_json_report(const Json& json, Collector& collector) {
  Tests tests(collector);
  const Json root = json.value("DCGM Diagnostic", json.value("DCGM GPU Diagnostic", Json()));
  for (const Json& category : list_at(root, "test_categories")) {
    tests.begin_category(text_at(category, "category"));
    for (const Json& test : list_at(category, "tests")) {
      tests.begin_test(text_at(test, "name"));
      for (const Json& result : list_at(test, "results")) read_json_result(result, tests);
      for (const Json& summary : list_at(test, "test_summary")) read_json_result(summary, tests);
    }
  }
  tests.end_test();
  const std::string error = text_at(root, "runtime_error");
  if (error.empty()) return;
  ToolCheck not_run{kDcgm, "all tests", "gpu", CheckOutcome::skip};
  append_message(error, not_run);
  collector.add_check(not_run);
  collector.note_gap({.code = "software_error",
                      .severity = Severity::warning,
                      .message = "DCGM did not finish: " + not_run.message,
                      .remedy = "Remove that cause, and run `dcgmi diag` again."});
}

}  // namespace

void read_dcgm(const Lines& lines, Collector& collector) {
  const Lines text = read_json_objects(lines, "Diagnostic\"", collector,
                                       [&collector](const Json& json) { read_json_report(json, collector); });
  read_table(text, collector);
}

}  // namespace reports
