#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "bench/leases/status.h"
#include "bench/system/host_inventory.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench::leases {
namespace {

using namespace reports;

constexpr const char* kUnknown = "unknown";

std::optional<double> watts_of(const GpuReading& reading) {
  return reading.power_mw ? std::optional(*reading.power_mw / 1e3) : std::nullopt;
}

std::optional<std::vector<std::string>> throttling_of(const GpuReading& reading) {
  return reading.clock_reasons ? std::optional(reason_names(reasons_of(reading))) : std::nullopt;
}

std::vector<std::string> users_of(const CardStatus& seen) {
  std::set<std::string> users;
  for (const Holder& holder : seen.holders) users.insert(user_name(holder.user));
  for (const SeenProcess& process : seen.processes.value_or(std::vector<SeenProcess>())) {
    if (process.facts) users.insert(process.facts->user);
  }
  return {users.begin(), users.end()};
}

std::string age_of(const Holder& holder, int64_t now) {
  if (holder.since <= 0) return kUnknown;
  const int64_t seconds = std::max<int64_t>(now - holder.since, 0);
  return seconds < 120    ? fmt::format("{} s", seconds)
         : seconds < 7200 ? fmt::format("{} min", seconds / 60)
                          : fmt::format("{} h", seconds / 3600);
}

Json holder_json(const Holder& holder) {
  const bool known = holder.process.pid > 0;
  return {{"user", user_name(holder.user)},
          {"pid", known ? Json(holder.process.pid) : Json()},
          {"program", known ? Json(holder.program) : Json()},
          {"since", known ? Json(utc_text(holder.since)) : Json()}};
}

/// The readings that JSON and CSV share.
Json readings_json(const CardStatus& seen) {
  const CardState& card = seen.card;
  return {{"id", card.gpu.id},
          {"name", write_json(card.gpu.name)},
          {"uuid", write_json(card.gpu.uuid)},
          {"state", seen.state()},
          {"utilization_percent", write_json(card.use.utilization_percent)},
          {"memory_used_bytes", write_json(card.use.memory_bytes)},
          {"memory_free_bytes", write_json(card.use.free_bytes)},
          {"memory_bytes", write_json(card.gpu.memory_bytes)},
          {"temperature_c", write_json(seen.reading.temperature_c)},
          {"power_w", write_json(watts_of(seen.reading))},
          {"power_limit_w", write_json(card.gpu.power_limit_w)},
          {"sm_clock_mhz", write_json(seen.reading.sm_clock_mhz)}};
}

Json card_json(const CardStatus& seen) {
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json = readings_json(seen);
  json["reason"] = text_or_null(seen.card.unusable.empty() ? why_busy(seen.card.use) : seen.card.unusable);
  json["reserved"] = text_or_null(seen.reserved);
  json["slice_of"] = text_or_null(seen.card.parent_uuid);
  json["throttle_reasons"] = write_json(throttling_of(seen.reading));
  json["processes"] = seen.processes ? Json::array() : Json();
  for (const auto& [process, facts] : seen.processes.value_or(std::vector<SeenProcess>())) {
    json["processes"].push_back({{"pid", process.pid},
                                 {"user", facts ? Json(facts->user) : Json()},
                                 {"program", facts ? Json(facts->program) : Json()},
                                 {"memory_bytes", write_json(process.memory_bytes)},
                                 {"graphics", process.graphics}});
  }
  json["leases"] = Json::array();
  for (const Holder& holder : seen.holders) json["leases"].push_back(holder_json(holder));
  return json;
}

Json status_json(const Status& status) {
  Json json{{"schema", "gpubench-status/1"}, {"time", utc_text(status.time)},
            {"simulated", status.simulated}, {"gpus", Json::array()},
            {"queue", Json::array()},        {"findings", write_json(status.findings)}};
  for (const CardStatus& seen : status.cards) json["gpus"].push_back(card_json(seen));
  for (const Ticket& ticket : status.queue) {
    Json entry = holder_json(ticket.holder);
    entry.update(Json{
        {"count", ticket.demand.count}, {"min_free_bytes", ticket.demand.min_free_bytes}, {"stopped", ticket.stalled}});
    json["queue"].push_back(entry);
  }
  return json;
}

Records records_of(const Status& status) {
  Records records{{"time"}};
  const Json names = readings_json({});
  for (auto item = names.begin(); item != names.end(); ++item) records.columns.push_back(item.key());
  records.columns.insert(records.columns.end(), {"throttle_reasons", "processes", "users", "queue", "simulated"});
  for (const CardStatus& seen : status.cards) {
    auto& row = records.rows.emplace_back(std::vector<Scalar>{utc_text(status.time)});
    for (const Json& value : readings_json(seen))
      row.push_back(value.is_null() ? Scalar(std::string()) : read_as<Scalar>(value, "status"));
    const auto reasons = throttling_of(seen.reading);
    row.insert(row.end(), {std::string(!reasons           ? ""
                                       : reasons->empty() ? "none"
                                                          : join(*reasons, " ")),
                           seen.processes ? Scalar(std::ssize(*seen.processes)) : Scalar(std::string()),
                           join(users_of(seen), " "), std::ssize(status.queue), status.simulated});
  }
  return records;
}

/// Who is on the card, or what is wrong with it.
std::string use_of(const CardStatus& seen, int64_t now) {
  std::vector<std::string> notes;
  notes.reserve(seen.holders.size() + 2);
  for (const Holder& holder : seen.holders)
    notes.push_back(fmt::format("{} for {}", describe(holder), age_of(holder, now)));
  if (notes.empty() && !users_of(seen).empty()) notes.push_back(join(users_of(seen)));
  if (!seen.card.unusable.empty()) notes.push_back(seen.card.unusable);
  if (notes.empty() && seen.state() == "busy")
    notes.emplace_back(seen.processes && !seen.processes->empty() ? "user unknown" : "no process visible");
  if (!seen.reserved.empty()) notes.push_back(seen.reserved);
  return seen.state() + (notes.empty() ? "" : ": " + join(notes, "; "));
}

std::vector<std::string> row_of(const CardStatus& seen, int64_t now) {
  const CardState& card = seen.card;
  const auto text = [](const auto& value, const char* unit) { return value ? format_number(*value) + unit : kUnknown; };
  const auto gib = [](int64_t bytes) { return format_number(static_cast<double>(bytes) / kGiB, 1); };
  const auto reasons = throttling_of(seen.reading);
  return {card.title(),
          card.gpu.name ? short_gpu_name(*card.gpu.name) : kUnknown,
          text(card.use.utilization_percent, "%"),
          card.use.memory_bytes && card.gpu.memory_bytes
              ? gib(*card.use.memory_bytes) + "/" + gib(*card.gpu.memory_bytes)
              : kUnknown,
          text(seen.reading.temperature_c, " C"),
          text(watts_of(seen.reading), " W"),
          !reasons           ? kUnknown
          : reasons->empty() ? "no"
                             : join(*reasons),
          use_of(seen, now)};
}

void add_section(const char* heading, const Table& table, Document& document) {
  if (table.rows.empty()) return;
  if (heading != nullptr) document.add(Heading{heading});
  document.add(table);
}

}  // namespace

Document status_view(const Status& status, bool one_line) {
  Document document{"gpubench status: " + utc_text(status.time), {}, records_of(status)};
  document.json = one_line ? compact_json(status_json(status)) + '\n' : pretty_json(status_json(status));
  if (status.simulated) document.add(Paragraph{kSimulatedNotice, true});
  Table cards{{{"Card"},
               {"Model"},
               {"Load", true},
               {"GiB used", true},
               {"Temp", true},
               {"Power", true},
               {"Throttled"},
               {"State"}}};
  Table processes{{{"Card"}, {"Pid", true}, {"User"}, {"Memory", true}, {"Program"}}};
  for (const CardStatus& seen : status.cards) {
    cards.rows.push_back(row_of(seen, status.time));
    for (const auto& [process, facts] : seen.processes.value_or(std::vector<SeenProcess>())) {
      processes.rows.push_back({seen.card.title(), std::to_string(process.pid), facts ? facts->user : kUnknown,
                                process.memory_bytes ? format_bytes(*process.memory_bytes) : kUnknown,
                                (facts ? facts->program : kUnknown) + (process.graphics ? " (graphics)" : "")});
    }
  }
  Table queue{{{"#", true}, {"Wants"}, {"Waited", true}, {"Who"}}};
  for (const Ticket& ticket : status.queue) {
    const int64_t bytes = ticket.demand.min_free_bytes;
    queue.rows.push_back(
        {std::to_string(queue.rows.size() + 1),
         counted(ticket.demand.count, "card") + (bytes > 0 ? " with " + format_bytes(bytes) + " free" : ""),
         age_of(ticket.holder, status.time),
         describe(ticket.holder) + (ticket.stalled ? ", stopped and passed over" : "")});
  }
  add_section(nullptr, cards, document);
  add_section("Processes", processes, document);
  add_section("Queue", queue, document);
  if (!status.findings.empty()) document.add(FindingList{status.findings});
  return document;
}

}  // namespace bench::leases
