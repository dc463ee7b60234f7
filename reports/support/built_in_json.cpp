#include "reports/support/built_in_json.h"

#include <rapidjson/document.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace reports {
namespace {

Json convert(const rapidjson::Value& value);

/// Room is reserved, because an ordered object copies all its members whenever it grows.
Json convert_object(const rapidjson::Value& value) {
  Json json = Json::object();
  auto& members = json.get_ref<Json::object_t&>();
  members.reserve(value.MemberCount());
  for (const auto& member : value.GetObject()) members.emplace_back(member.name.GetString(), convert(member.value));
  return json;
}

Json convert(const rapidjson::Value& value) {
  if (value.IsObject()) return convert_object(value);
  if (value.IsString()) return std::string(value.GetString(), value.GetStringLength());
  if (value.IsBool()) return value.GetBool();
  if (value.IsInt64()) return value.GetInt64();
  if (value.IsNumber()) return value.GetDouble();
  if (value.IsNull()) return nullptr;
  Json list = Json::array();
  for (const rapidjson::Value& item : value.GetArray()) list.push_back(convert(item));
  return list;
}

}  // namespace

Json parse_built_in_json(std::string_view text) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseFullPrecisionFlag>(text.data(), text.size());
  if (document.HasParseError()) throw std::logic_error("a file of data/ is not valid JSON");
  return convert(document);
}

}  // namespace reports
