#include "bench/leases/policy.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "bench/leases/users.h"
#include "reports/support/environment.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace bench::leases {

void fields(auto& field, Reservation& reservation) {
  field.required("cards", reservation.cards);
  field("users", reservation.users);
  field("groups", reservation.groups);
  field("reason", reservation.reason);
}

void fields(auto& field, Policy& policy) {
  field("max_per_user", policy.max_per_user);
  field("users", policy.users);
  field("reserved", policy.reserved);
}

namespace {

using namespace reports;

constexpr const char* kDefaultPath = "/etc/gpubench/policy.json";

/// "gpu3" for an index, and a UUID as it is, in lower case.
std::string normalize_card_name(const Scalar& card) {
  std::string word = lower(trim(to_text(card)));
  const bool is_index = word.find_first_not_of("0123456789") == std::string::npos;
  if (is_index) word.insert(0, "gpu");
  return word;
}

bool is_card_name(const std::string& word) {
  const bool is_uuid = word.size() > 4 && (word.starts_with("gpu-") || word.starts_with("mig-"));
  return is_uuid || (word != "gpu" && device_kind(word) == "gpu");
}

void validate(const Policy& policy, const std::string& path) {
  const auto is_negative = [](const auto& entry) { return entry.second < 0; };
  if (policy.max_per_user.value_or(0) < 0 || std::ranges::any_of(policy.users, is_negative))
    throw InputError(path + ": a cap on cards is below 0. Correct it in the file.");
  for (const Reservation& reservation : policy.reserved) {
    for (const Scalar& card : reservation.cards) {
      if (!is_card_name(normalize_card_name(card))) {
        throw InputError(
            fmt::format("{}: the reserved card {} is not an nvidia-smi index or a UUID. Correct it in the file.", path,
                        in_quotes(to_text(card))));
      }
    }
  }
}

void collect_unknown_keys(const Json& given, const Json& known, std::vector<std::string>& unknown) {
  for (auto item = given.begin(); item != given.end(); ++item) {
    if (!known.contains(item.key()) && item.key() != "schema") unknown.push_back(item.key());
  }
}

bool includes_this_user(const Reservation& reservation) {
  static const std::vector<std::string> groups = own_groups();
  return std::ranges::count(reservation.users, user_name(geteuid())) > 0 ||
         std::ranges::find_first_of(reservation.groups, groups) != reservation.groups.end();
}

}  // namespace

bool names_card(const std::string& word, const std::string& id, const std::string& uuid) {
  const bool is_uuid = word.find('-') != std::string::npos;
  if (is_uuid) return lower(uuid).starts_with(word);
  return word == id || "gpu" + word == id;
}

bool entry_names_card(const Scalar& entry, const std::string& id, const std::string& uuid) {
  return names_card(normalize_card_name(entry), id, uuid);
}

bool Reservation::covers(const std::string& id, const std::string& uuid) const {
  return std::ranges::any_of(cards, [&](const Scalar& entry) { return entry_names_card(entry, id, uuid); });
}

std::string Reservation::describe() const {
  std::vector<std::string> owners = users;
  for (const std::string& group : groups) owners.push_back("the group " + group);
  std::string text = "reserved";
  if (!owners.empty()) text += " for " + join(owners);
  if (!reason.empty()) text += " (" + reason + ")";
  return text;
}

std::optional<int> Policy::cap_of(const std::string& user) const {
  const auto own = users.find(user);
  return own == users.end() ? max_per_user : own->second;
}

std::string Policy::why_reserved(const std::string& id, const std::string& uuid) const {
  std::string reason;
  for (const Reservation& reservation : reserved) {
    if (!reservation.covers(id, uuid)) continue;
    if (includes_this_user(reservation)) return "";
    reason = "it is " + reservation.describe();
  }
  return reason;
}

std::string policy_path() { return reports::getenv_or("GPUBENCH_POLICY", kDefaultPath); }

std::string unknown_key_warning(const std::string& key) {
  return fmt::format("{} has the unknown key {}, which is ignored.", policy_path(), in_quotes(key));
}

Policy read_policy() {
  const std::string path = policy_path();
  // Only the default file may be absent. One that exists but cannot be read is an error.
  if (std::error_code error; path == kDefaultPath && !std::filesystem::exists(path, error) && !error) return {};
  const Json json = read_json_file(path);
  if (json.contains("schema")) require_schema(json, path, "gpubench-policy", 1);
  auto policy = read_as<Policy>(json, path);
  validate(policy, path);
  collect_unknown_keys(json, write_json(Policy()), policy.unknown_keys);
  for (size_t i = 0; i < policy.reserved.size(); ++i)
    collect_unknown_keys(json["reserved"][i], write_json(Reservation()), policy.unknown_keys);
  return policy;
}

}  // namespace bench::leases
