#include "reports/support/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr size_t kMaxDepth = 64;
constexpr size_t kMaxKeys = 2000;

constexpr size_t kShortLine = 100;
// Whole numbers are exact in a double up to here, and sums of a few cannot overflow.
constexpr double kMaxExactInteger = 9e15;

/// Copying and printing recurse, adding a key takes linear time, and a value takes twenty times its text in memory.
/// So a first pass, which builds nothing, bounds all three.
class ShapeLimits {
 public:
  ShapeLimits(const std::string& file, size_t max_values) : file_(file), max_values_(max_values) {}

  // nlohmann's SAX interface.
  bool null() { return count_value(); }
  bool boolean(bool /*value*/) { return count_value(); }
  bool number_integer(int64_t /*value*/) { return count_value(); }
  bool number_unsigned(uint64_t /*value*/) { return count_value(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return count_value(); }
  bool string(std::string& /*value*/) { return count_value(); }
  bool binary(Json::binary_t& /*value*/) { return count_value(); }
  bool start_object(size_t /*size*/) { return open(); }
  bool start_array(size_t /*size*/) { return open(); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& /*name*/) { return require_within(++keys_at_depth_.back(), kMaxKeys, "keys in one object"); }
  /// The second pass meets the same error, and explains it.
  static bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) {
    return false;
  }

 private:
  bool count_value() { return require_within(++values_, max_values_, "values"); }

  bool open() {
    keys_at_depth_.push_back(0);
    return require_within(keys_at_depth_.size(), kMaxDepth, "levels") && count_value();
  }

  bool close() {
    keys_at_depth_.pop_back();
    return true;
  }

  bool require_within(size_t count, size_t limit, const char* what) const {
    if (count <= limit) return true;
    throw InputError(fmt::format("{}: past the limit of {} {}. Check that it is the right file.", file_,
                                 format_number(static_cast<double>(limit)), what));
  }

  const std::string& file_;
  size_t max_values_;
  size_t values_ = 0;
  std::vector<size_t> keys_at_depth_;
};

std::string spell(const JsonPath& path) {
  if (path.parent == nullptr) return fmt::format("{}: ", path.key);
  if (path.key.empty()) return fmt::format("{}[{}]", spell(*path.parent), path.index);
  return fmt::format("{}{}{}", spell(*path.parent), path.parent->parent == nullptr ? "" : ".", path.key);
}

void append_pretty(const Json& json, size_t depth, std::string& out) {
  if (!json.is_structured()) {
    out += compact_json(json);
    return;
  }
  const bool flat = std::none_of(json.begin(), json.end(), [](const Json& item) { return item.is_structured(); });
  const bool one_line = flat && (json.empty() || json.front().is_number() || compact_json(json).size() < kShortLine) &&
                        (json.is_array() || compact_json(json).size() < kShortLine);
  out += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (item != json.begin()) out += one_line ? ", " : ",";
    if (!one_line) out += '\n' + std::string(2 * (depth + 1), ' ');
    if (json.is_object()) out += compact_json(item.key()) + ": ";
    append_pretty(*item, depth + 1, out);
  }
  if (!one_line) out += '\n' + std::string(2 * depth, ' ');
  out += json.is_array() ? ']' : '}';
}

}  // namespace

Json parse_json(std::string_view text, const std::string& name, size_t most_values) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw InputError(fmt::format("{}: the file is empty. Save it again.", name));
  }
  ShapeLimits limits(name, most_values);
  Json::sax_parse(text, &limits, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  try {
    return Json::parse(text, nullptr, true, /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) {
      throw InputError(fmt::format("{}: the JSON ends early, so the file was cut short. Save or copy it again.", name));
    }
    const std::string_view before = text.substr(0, std::max<size_t>(error.byte, 1) - 1);
    if (const size_t last = before.find_last_not_of(" \t\r\n");
        last != std::string_view::npos && before[last] == ',' && std::strchr("]}", text[before.size()]) != nullptr) {
      throw InputError(
          fmt::format("{}: line {} ends a list or an object with a comma, which JSON does not allow. Remove the comma.",
                      name, std::count(before.begin(), before.begin() + last, '\n') + 1));
    }
    const size_t line_start = before.rfind('\n') + 1;
    const size_t shown_from = std::max(line_start, before.size() - std::min<size_t>(before.size(), 40));
    throw InputError(
        fmt::format("{}: not valid JSON at line {}, near {}. Correct it there, or check that it is the right file.",
                    name, std::count(before.begin(), before.end(), '\n') + 1,
                    in_quotes(trim(text.substr(shown_from, text.find('\n', before.size()) - shown_from)))));
  } catch (const Json::out_of_range&) {
    throw InputError(fmt::format("{}: holds a number too large to read. Correct that number.", name));
  }
}

Json read_json_file(const std::string& path) { return parse_json(read_text_file(path), path); }

std::string compact_json(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

std::string pretty_json(const Json& json) {
  std::string out;
  append_pretty(json, 0, out);
  return out + '\n';
}

void require_schema(const Json& json, const std::string& file, std::string_view family, int newest) {
  const std::string wanted = fmt::format("{}/{}", family, newest);
  if (!json.is_object() || !json.contains("schema") || !json["schema"].is_string()) {
    throw InputError(
        fmt::format("{}: has no \"schema\", where '{}' is expected. Check that it is the right file.", file, wanted));
  }
  const auto schema = json["schema"].get<std::string>();
  const std::vector<std::string> pieces = split(schema, '/');
  int version = 0;
  if (pieces.size() == 2 && pieces[0] == family) {
    const char* end = pieces[1].data() + pieces[1].size();
    if (std::from_chars(pieces[1].data(), end, version).ptr != end) version = 0;
  }
  if (version > newest) {
    throw InputError(
        fmt::format("{}: schema {} is newer than this release, which reads up to '{}'. Upgrade to open it.", file,
                    in_quotes(schema), wanted));
  }
  if (version < 1) {
    throw InputError(fmt::format("{}: has schema {}, where '{}' is expected. Check that it is the right file.", file,
                                 in_quotes(schema), wanted));
  }
}

void JsonPath::fail(std::string_view problem) const {
  throw InputError(
      fmt::format("{}{} {}. Correct it in the file.", spell(*this), parent == nullptr ? "the content" : "", problem));
}

void JsonPath::expected(std::string_view kind, const Json& found) const {
  const std::string seen = found.is_array()    ? "a list"
                           : found.is_object() ? "an object"
                           : found.is_string() ? "the text " + in_quotes(found.get<std::string>())
                                               : compact_json(found);
  fail(fmt::format("must be {}, not {}", kind, seen));
}

void read_value(const Json& json, const JsonPath& path, std::string& value) {
  if (!json.is_string()) path.expected("text", json);
  value = json.get<std::string>();
}

void read_value(const Json& json, const JsonPath& path, bool& value) {
  if (!json.is_boolean()) path.expected("true or false", json);
  value = json.get<bool>();
}

void read_value(const Json& json, const JsonPath& path, double& value) {
  if (!json.is_number()) path.expected("a number", json);
  value = json.get<double>();
}

void read_value(const Json& json, const JsonPath& path, int64_t& value) {
  const double number = json.is_number() ? json.get<double>() : 0.5;
  if (number != std::floor(number)) path.expected("a whole number", json);
  if (std::abs(number) > kMaxExactInteger) path.fail("is too large");
  value = static_cast<int64_t>(number);
}

void read_value(const Json& json, const JsonPath& path, int& value) {
  int64_t wide = 0;
  read_value(json, path, wide);
  if (std::abs(wide) > 10'000'000) path.fail("is too large");
  value = static_cast<int>(wide);
}

void read_value(const Json& json, const JsonPath& /*path*/, Scalar& value) {
  if (json.is_number()) {
    // Tools that rewrite JSON turn 8192 into 8192.0, and the two must still match.
    const auto number = json.get<double>();
    const bool whole = number == std::floor(number) && std::abs(number) <= kMaxExactInteger;
    value = whole ? Scalar(static_cast<int64_t>(number)) : Scalar(number);
  } else if (json.is_boolean()) {
    value = json.get<bool>();
  } else {
    value = json.is_string() ? json.get<std::string>() : compact_json(json);
  }
}

size_t read_choice(const Json& json, const JsonPath& path, const std::vector<std::string>& names) {
  const auto found =
      std::find(names.begin(), names.end(), json.is_string() ? lower(trim(json.get<std::string>())) : "");
  if (found == names.end()) path.expected("one of " + join(names), json);
  return static_cast<size_t>(found - names.begin());
}

}  // namespace reports
