#include "planner/input/config_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::InputError;
using reports::Json;

constexpr double kMaxFactor = 64;
constexpr size_t kMaxIndices = 1024;

bool is_whole_number_between(const Json& value, double min, double max) {
  if (!value.is_number()) return false;
  const auto number = value.get<double>();
  return number >= min && number <= max && number == std::floor(number);
}

bool repeats_one_value(const Json& list) {
  if (!list.is_array() || list.empty()) return false;
  return std::all_of(list.begin(), list.end(), [&list](const Json& item) { return item == list.front(); });
}

}  // namespace

const Json* ConfigReader::find(const char* key) {
  // With a `const char*`, `find` would call strlen again for every member.
  const auto value = json_.find(std::string(key));
  if (value == json_.end() || value->is_null()) return nullptr;
  // An ordered object copies all its members whenever it grows.
  used_.get_ref<Json::object_t&>().reserve(json_.size());
  used_[value.key()] = *value;
  return &*value;
}

std::optional<double> ConfigReader::size_if_given(Keys keys, double max, double min) {
  for (const char* key : keys) {
    const Json* value = find(key);
    if (value == nullptr) continue;
    if (repeats_one_value(*value)) value = &value->front();
    if (!is_whole_number_between(*value, min, max)) {
      fail(fmt::format("{} is {}, but must be a whole number from {:g} to {}. Correct it in the file.", key,
                       reports::in_quotes(value->dump()), min, reports::format_number(max)));
    }
    return value->get<double>();
  }
  return std::nullopt;
}

double ConfigReader::size(Keys keys, double max) {
  const auto value = size_if_given(keys, max);
  if (!value) add_missing(*keys.begin());
  return value.value_or(1);
}

bool ConfigReader::flag(const char* key, bool default_value) {
  const Json* value = find(key);
  if (value == nullptr) return default_value;
  if (!value->is_boolean()) fail(fmt::format("{} is not true or false. Correct it in the file.", key));
  return value->get<bool>();
}

std::string ConfigReader::text(const char* key) {
  const Json* value = find(key);
  if (value == nullptr || !value->is_string()) return "";
  return value->get<std::string>();
}

double ConfigReader::factor(const char* key) {
  const Json* value = find(key);
  if (value == nullptr) return 1;
  if (!value->is_number() || value->get<double>() <= 0 || value->get<double>() > kMaxFactor)
    fail(fmt::format("{} must be a number above 0 and up to {:g}. Correct it in the file.", key, kMaxFactor));
  return value->get<double>();
}

std::vector<std::string> ConfigReader::names(const char* key, size_t least, double most) {
  const Json* value = find(key);
  if (value == nullptr) return {};
  const std::string letters = text(key);
  const size_t count = value->is_array() ? value->size() : letters.size();
  const bool has_strings = std::all_of(value->begin(), value->end(), [](const Json& item) { return item.is_string(); });
  if (!has_strings || count < least || static_cast<double>(count) > most)
    fail(fmt::format("{} must name each layer, of at most {:g}. Correct it or num_hidden_layers in the file.", key,
                     most));
  if (value->is_array()) return value->get<std::vector<std::string>>();
  std::vector<std::string> list;
  for (const char letter : letters) list.emplace_back(1, letter);
  return list;
}

std::vector<size_t> ConfigReader::indices(const char* key) {
  const Json* value = find(key);
  if (value == nullptr) return {};
  const auto is_index = [](const Json& item) { return is_whole_number_between(item, 0, kMaxIndices); };
  if (!value->is_array() || value->size() > kMaxIndices || !std::all_of(value->begin(), value->end(), is_index))
    fail(fmt::format("{} must be a list of layer numbers. Correct it in the file.", key));
  return value->get<std::vector<size_t>>();
}

ConfigReader ConfigReader::section(const char* key) {
  static const Json kEmpty = Json::object();
  const Json* value = find(key);
  return {value == nullptr ? kEmpty : *value, origin_ + ", in " + key};
}

void ConfigReader::require_key(const char* key) {
  if (json_.contains(key)) {
    used_[key] = json_.at(key);
  } else {
    add_missing(key);
  }
}

void ConfigReader::add_missing(const char* key) {
  if (std::ranges::count(missing_, key) == 0) missing_.emplace_back(key);
}

void ConfigReader::require_nothing_missing() const {
  if (missing_.empty()) return;
  const std::string keys = origin_ + ": " + reports::join(missing_);
  if (missing_.size() == 1) throw InputError(keys + " is missing. Add it to the file, from the model card.");
  throw InputError(keys + " are missing. Add them to the file, from the model card.");
}

void ConfigReader::fail(const std::string& problem) const {
  require_nothing_missing();
  throw InputError(origin_ + ": " + problem);
}

}  // namespace planner
