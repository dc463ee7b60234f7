#include "bench/leases/policy.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "bench/leases/people.h"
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

constexpr const char* kUsualPath = "/etc/gpubench/policy.json";

/// "gpu3" for an index, and a UUID as it is, in lower case.
std::string card_word(const Scalar& card) {
  const std::string word = lower(trim(to_text(card)));
  return word.find_first_not_of("0123456789") == std::string::npos ? "gpu" + word : word;
}

bool is_uuid(const std::string& word) {
  return word.size() > 4 && (word.starts_with("gpu-") || word.starts_with("mig-"));
}

void require_sense(const Policy& policy, const std::string& path) {
  const auto is_negative = [](const auto& entry) { return entry.second < 0; };
  if (policy.max_per_user.value_or(0) < 0 || std::ranges::any_of(policy.users, is_negative))
    throw InputError(path + ": a cap on cards is below 0. Correct it in the file.");
  for (const Reservation& reservation : policy.reserved) {
    for (const Scalar& card : reservation.cards) {
      const std::string word = card_word(card);
      if (!is_uuid(word) && (word == "gpu" || device_kind(word) != "gpu")) {
        throw InputError(fmt::format("{}: the reserved card {} is no nvidia-smi index or UUID. Correct it in the file.",
                                     path, in_quotes(to_text(card))));
      }
    }
  }
}

void note_unknown_keys(const Json& given, const Json& known, std::vector<std::string>& unknown) {
  for (auto item = given.begin(); item != given.end(); ++item) {
    if (!known.contains(item.key()) && item.key() != "schema") unknown.push_back(item.key());
  }
}

}  // namespace

bool names_card(const std::string& word, const std::string& id, const std::string& uuid) {
  return word.find('-') != std::string::npos ? lower(uuid).starts_with(word) : word == id || "gpu" + word == id;
}

bool Reservation::covers(const std::string& id, const std::string& uuid) const {
  return std::ranges::any_of(cards, [&](const Scalar& card) { return names_card(card_word(card), id, uuid); });
}

std::string Reservation::describe() const {
  std::vector<std::string> owners = users;
  for (const std::string& group : groups) owners.push_back("the group " + group);
  return "reserved" + (owners.empty() ? "" : " for " + join(owners)) + (reason.empty() ? "" : " (" + reason + ")");
}

std::optional<int> Policy::cap_of(const std::string& user) const {
  const auto own = users.find(user);
  return own == users.end() ? max_per_user : own->second;
}

std::string Policy::why_reserved(const std::string& id, const std::string& uuid) const {
  std::string reason;
  for (const Reservation& reservation : reserved) {
    if (!reservation.covers(id, uuid)) continue;
    static const std::vector<std::string> groups = own_groups();
    if (std::ranges::count(reservation.users, user_name(geteuid())) > 0 ||
        std::ranges::find_first_of(reservation.groups, groups) != reservation.groups.end())
      return "";
    reason = "it is " + reservation.describe();
  }
  return reason;
}

std::string policy_path() {
  const char* chosen = std::getenv("GPUBENCH_POLICY");
  return chosen != nullptr && *chosen != '\0' ? chosen : kUsualPath;
}

Policy read_policy() {
  const std::string path = policy_path();
  // One that is there and cannot be read must not pass for none.
  if (std::error_code error; path == kUsualPath && !std::filesystem::exists(path, error) && !error) return {};
  const Json json = read_json_file(path);
  if (json.contains("schema")) require_schema(json, path, "gpubench-policy", 1);
  auto policy = read_as<Policy>(json, path);
  require_sense(policy, path);
  note_unknown_keys(json, write_json(Policy()), policy.unknown_keys);
  for (size_t i = 0; i < policy.reserved.size(); ++i)
    note_unknown_keys(json["reserved"][i], write_json(Reservation()), policy.unknown_keys);
  return policy;
}

}  // namespace bench::leases
