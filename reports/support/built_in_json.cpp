#include "reports/support/built_in_json.h"

#include <rapidjson/reader.h>

#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>

namespace reports {
namespace {

/// Keys and values wait on a stack until their object ends, because an ordered object copies its members as it grows.
/// RapidJSON's own document is not used: in its last release, that header does not compile with current compilers.
struct JsonBuilder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
  std::vector<Json> values;
  std::vector<std::string> keys;

  bool push(Json value) {
    values.push_back(std::move(value));
    return true;
  }

  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method): RapidJSON calls them.
  bool Null() { return push(nullptr); }
  bool Bool(bool value) { return push(value); }
  bool Int(int value) { return push(value); }
  bool Uint(unsigned value) { return push(value); }
  bool Int64(int64_t value) { return push(value); }
  bool Uint64(uint64_t value) { return push(value); }
  bool Double(double value) { return push(value); }
  bool String(const char* text, size_t size, bool /*copy*/) { return push(std::string(text, size)); }

  bool Key(const char* text, size_t size, bool /*copy*/) {
    keys.emplace_back(text, size);
    return true;
  }

  bool EndArray(size_t count) {
    const std::span items = std::span(values).last(count);
    Json::array_t list(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
    values.resize(values.size() - count);
    return push(std::move(list));
  }

  bool EndObject(size_t count) {
    Json::object_t members;
    members.reserve(count);
    for (size_t i = count; i > 0; --i)
      members.emplace_back(std::move(keys[keys.size() - i]), std::move(values[values.size() - i]));
    keys.resize(keys.size() - count);
    values.resize(values.size() - count);
    return push(std::move(members));
  }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
};

}  // namespace

Json parse_built_in_json(std::string_view text) {
  JsonBuilder builder;
  // In place and at normal precision, RapidJSON needs none of its own stack, which UBSan rejects. Numbers of up to 15
  // digits are still exact, and a test compares every file.
  std::string copy(text);
  rapidjson::InsituStringStream stream(copy.data());
  if (rapidjson::Reader().Parse<rapidjson::kParseInsituFlag>(stream, builder).IsError())
    throw std::logic_error("a file of data/ is not valid JSON");
  return std::move(builder.values.front());
}

}  // namespace reports
