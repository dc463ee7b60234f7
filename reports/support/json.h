#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "reports/support/errors.h"
#include "reports/support/json_fwd.h"
#include "reports/support/scalar.h"

// To convert a struct to and from JSON, define this function in its namespace:
//
//   void fields(auto& field, Thing& thing) { field.required("id", thing.id); field("size", thing.size); }
//
// It is used for both reading and writing. For an enum, define `std::vector<std::string> names_of(Enum)`.
namespace reports {

/// Parses text from the file `name`. Throws InputError that gives the line of a syntax error.
Json parse_json(std::string_view text, const std::string& name, size_t max_values = 4'000'000);
Json read_json_file(const std::string& path);

/// Indented, with short objects and lists of numbers on one line.
std::string pretty_json(const Json& json);
std::string compact_json(const Json& json);

/// Throws InputError unless the file's "schema" is `family`/1 to `family`/`newest`.
void require_schema(const Json& json, const std::string& file, std::string_view family, int newest);

/// The location of a value in a file, such as "results[3].value". It is turned into text only for an error.
struct JsonPath {
  const JsonPath* parent = nullptr;
  std::string_view key;
  size_t index = 0;

  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void expected(std::string_view kind, const Json& found) const;
};

inline constexpr size_t kMaxListLength = 100'000;

void read_value(const Json& json, const JsonPath& path, std::string& value);
void read_value(const Json& json, const JsonPath& path, bool& value);
void read_value(const Json& json, const JsonPath& path, double& value);
void read_value(const Json& json, const JsonPath& path, int64_t& value);
void read_value(const Json& json, const JsonPath& path, int& value);
void read_value(const Json& json, const JsonPath& path, Scalar& value);
size_t read_choice(const Json& json, const JsonPath& path, const std::vector<std::string>& names);

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T>
void read_json(const Json& json, const JsonPath& path, T& value);
template <class T>
Json write_json(const T& value);

struct FieldReader {
  const Json& object;
  const JsonPath& path;

  /// A key that is absent or null leaves the default.
  template <class T>
  bool operator()(const char* key, T& value) const {
    // With a `const char*`, `find` would call strlen again for every member.
    const auto found = object.find(std::string(key));
    if (found == object.end() || found->is_null()) return false;
    read_json(*found, {&path, key}, value);
    return true;
  }
  template <class T>
  void if_known(const char* key, T& value) const {
    (*this)(key, value);
  }
  template <class T>
  void required(const char* key, T& value) const {
    if (!(*this)(key, value)) JsonPath{&path, key}.fail("is missing");
  }
};

struct FieldWriter {
  Json& object;

  /// An empty optional is written as null.
  template <class T>
  void operator()(const char* key, const T& value) const {
    object[key] = write_json(value);
  }
  /// An empty optional, string, list or object is left out.
  template <class T>
  void if_known(const char* key, const T& value) const {
    if constexpr (kIsA<T, std::optional>) {
      if (!value) return;
    }
    Json json = write_json(value);
    const bool blank = json.is_string() ? json.get_ref<const std::string&>().empty() : json.empty();
    if (!blank) object[key] = std::move(json);
  }
  template <class T>
  void required(const char* key, const T& value) const {
    (*this)(key, value);
  }
};

template <class T>
void read_json(const Json& json, const JsonPath& path, T& value) {
  if constexpr (kIsA<T, std::optional>) {
    read_json(json, path, value.emplace());
  } else if constexpr (kIsA<T, std::vector>) {
    if (!json.is_array()) path.expected("a list", json);
    if (json.size() > kMaxListLength) path.fail("is past the limit of 100,000 items");
    value.clear();
    for (size_t i = 0; i < json.size(); ++i) read_json(json[i], {&path, {}, i}, value.emplace_back());
  } else if constexpr (kIsA<T, std::map>) {
    if (!json.is_object()) path.expected("an object", json);
    for (auto item = json.begin(); item != json.end(); ++item) {
      if (!item->is_null()) read_json(*item, {&path, item.key()}, value[item.key()]);
    }
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(read_choice(json, path, names_of(T{})));
  } else if constexpr (requires { read_value(json, path, value); }) {
    read_value(json, path, value);
  } else {
    if (!json.is_object()) path.expected("an object", json);
    FieldReader reader{json, path};
    fields(reader, value);
  }
}

template <class T>
Json write_json(const T& value) {
  if constexpr (kIsA<T, std::optional>) {
    return value ? write_json(*value) : Json();
  } else if constexpr (kIsA<T, std::vector>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write_json(item));
    return list;
  } else if constexpr (kIsA<T, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = write_json(item);
    return object;
  } else if constexpr (kIsA<T, std::variant>) {
    return std::visit([](const auto& item) { return Json(item); }, value);
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value).at(static_cast<size_t>(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return value;
  } else {
    Json object = Json::object();
    FieldWriter writer{object};
    // `fields` takes a mutable struct because the reader needs one. The writer does not change it.
    fields(writer, const_cast<T&>(value));
    return object;
  }
}

/// Reads one key of the file `name`, which must be there.
template <class T>
T read_key(const Json& json, std::string_view name, const char* key) {
  T value{};
  FieldReader{json, {nullptr, name}}.required(key, value);
  return value;
}

/// Reads a whole value from the file `name`. Throws InputError that names the invalid key.
template <class T>
T read_as(const Json& json, std::string_view name) {
  T value{};
  read_json(json, {nullptr, name}, value);
  return value;
}

}  // namespace reports
