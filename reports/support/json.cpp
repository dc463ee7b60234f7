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
constexpr std::string_view kWhitespace = " \t\r\n";

constexpr size_t kShortLine = 100;
// Whole numbers are exact in a double up to here, and sums of a few cannot overflow.
constexpr double kMaxExactInteger = 9e15;

/// A first pass that builds nothing, and checks three limits. Depth is limited because copying and printing recurse,
/// keys because adding one takes linear time, and values because each takes twenty times its text's size in memory.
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
  /// The second pass hits the same error, and reports it.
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

std::string path_text(const JsonPath& path) {
  if (path.parent == nullptr) return fmt::format("{}: ", path.key);
  const std::string parent = path_text(*path.parent);
  if (path.key.empty()) return fmt::format("{}[{}]", parent, path.index);
  const bool is_top_level = path.parent->parent == nullptr;
  if (is_top_level) return parent + std::string(path.key);
  return fmt::format("{}.{}", parent, path.key);
}

std::string describe_value(const Json& json) {
  if (json.is_array()) return "a list";
  if (json.is_object()) return "an object";
  if (json.is_string()) return "the text " + in_quotes(json.get<std::string>());
  return compact_json(json);
}

bool is_integer(double number) { return number == std::floor(number); }

bool prints_on_one_line(const Json& json) {
  if (std::any_of(json.begin(), json.end(), [](const Json& item) { return item.is_structured(); })) return false;
  const bool is_number_list = json.is_array() && !json.empty() && json.front().is_number();
  return is_number_list || compact_json(json).size() < kShortLine;
}

std::string indented_new_line(size_t depth) { return '\n' + std::string(2 * depth, ' '); }

void append_pretty(const Json& json, size_t depth, std::string& out) {
  if (!json.is_structured()) {
    out += compact_json(json);
    return;
  }
  const bool one_line = prints_on_one_line(json);
  const std::string_view brackets = json.is_array() ? "[]" : "{}";
  const std::string_view separator = one_line ? ", " : ",";
  out += brackets.front();
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (item != json.begin()) out += separator;
    if (!one_line) out += indented_new_line(depth + 1);
    if (json.is_object()) out += compact_json(item.key()) + ": ";
    append_pretty(*item, depth + 1, out);
  }
  if (!one_line) out += indented_new_line(depth);
  out += brackets.back();
}

auto line_number_at(std::string_view text, size_t offset) {
  return std::ranges::count(text.substr(0, offset), '\n') + 1;
}

/// The line that contains `offset`, from at most 40 characters before it.
std::string excerpt_at(std::string_view text, size_t offset) {
  const size_t line_start = text.substr(0, offset).rfind('\n') + 1;
  const size_t start = std::max(line_start, offset - std::min<size_t>(offset, 40));
  return trim(text.substr(start, text.find('\n', offset) - start));
}

/// The position of a comma that comes just before the closing bracket at `offset`.
std::optional<size_t> trailing_comma_before(std::string_view text, size_t offset) {
  if (std::strchr("]}", text[offset]) == nullptr) return std::nullopt;
  const size_t previous = text.substr(0, offset).find_last_not_of(kWhitespace);
  if (previous == std::string_view::npos || text[previous] != ',') return std::nullopt;
  return previous;
}

std::string describe_syntax_error(std::string_view text, const Json::parse_error& error) {
  if (error.byte > text.size()) return "the JSON ends early, so the file was cut short. Save or copy it again.";
  const size_t offset = std::max<size_t>(error.byte, 1) - 1;
  if (const auto comma = trailing_comma_before(text, offset)) {
    return fmt::format("line {} ends a list or an object with a comma, which JSON does not allow. Remove the comma.",
                       line_number_at(text, *comma));
  }
  return fmt::format("not valid JSON at line {}, near {}. Correct it there, or check that it is the right file.",
                     line_number_at(text, offset), in_quotes(excerpt_at(text, offset)));
}

/// The N of "`family`/N", or 0 for any other text.
int schema_version(const std::string& schema, std::string_view family) {
  const std::vector<std::string> pieces = split(schema, '/');
  if (pieces.size() != 2 || pieces[0] != family) return 0;
  const char* end = pieces[1].data() + pieces[1].size();
  int version = 0;
  if (std::from_chars(pieces[1].data(), end, version).ptr != end) return 0;
  return version;
}

Scalar scalar_of_number(double number) {
  // Tools that rewrite JSON turn 8192 into 8192.0, and the two must still match.
  if (is_integer(number) && std::abs(number) <= kMaxExactInteger) return static_cast<int64_t>(number);
  return number;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& name, size_t max_values) {
  if (text.find_first_not_of(kWhitespace) == std::string_view::npos) {
    throw InputError(fmt::format("{}: the file is empty. Save it again.", name));
  }
  ShapeLimits limits(name, max_values);
  Json::sax_parse(text, &limits, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  try {
    return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    throw InputError(fmt::format("{}: {}", name, describe_syntax_error(text, error)));
  } catch (const Json::out_of_range&) {
    throw InputError(fmt::format("{}: contains a number that is too large to read. Correct that number.", name));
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
  const int version = schema_version(schema, family);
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
  std::string subject = path_text(*this);
  if (parent == nullptr) subject += "the content";
  throw InputError(fmt::format("{} {}. Correct it in the file.", subject, problem));
}

void JsonPath::expected(std::string_view kind, const Json& found) const {
  fail(fmt::format("must be {}, not {}", kind, describe_value(found)));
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
  if (!json.is_number() || !is_integer(json.get<double>())) path.expected("a whole number", json);
  const auto number = json.get<double>();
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
    value = scalar_of_number(json.get<double>());
  } else if (json.is_boolean()) {
    value = json.get<bool>();
  } else if (json.is_string()) {
    value = json.get<std::string>();
  } else {
    value = compact_json(json);
  }
}

size_t read_choice(const Json& json, const JsonPath& path, const std::vector<std::string>& names) {
  const std::string text = json.is_string() ? json.get<std::string>() : "";
  const auto found = std::ranges::find(names, lower(trim(text)));
  if (found == names.end()) path.expected("one of " + join(names), json);
  return static_cast<size_t>(found - names.begin());
}

}  // namespace reports
