#include <fmt/core.h>

#include <algorithm>

#include "reports/diagnosis/acceptance.h"
#include "reports/support/encoding.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr int kMaxOrdered = 256;
constexpr size_t kMaxExpectationLength = 1000;

/// Takes the count from "4x NAME", "4 NAME" or "NAME x4". A bare "4090" has none.
int take_count(std::string& name) {
  const std::string digits = "0123456789";
  if (const size_t end = name.find_first_not_of(digits); end > 0 && end != std::string::npos) {
    const std::string rest = trim(name.substr(end));
    // In "4090 x2" the count comes last.
    const bool times = end <= 3 && (lower(rest).starts_with('x') || rest.starts_with('*'));
    if (times || (end <= 2 && name[end] == ' ')) {
      const int count = parse_count(name.substr(0, end), "--expect", 1, kMaxOrdered);
      name = trim(rest.substr(times ? 1 : 0));
      return count;
    }
  }
  const size_t last = name.find_last_not_of(digits);
  const std::string before = trim(name.substr(0, last + 1));
  if (last + 1 == name.size() || !lower(before).ends_with(" x")) return 1;
  const int count = parse_count(name.substr(last + 1), "--expect", 1, kMaxOrdered);
  name = trim(before.substr(0, before.size() - 2));
  return count;
}

struct PlannedPart {
  std::string kind;
  OrderedCards facts;
  std::optional<std::string> chip;
  std::optional<int> cores;
};

void fields(auto& field, PlannedPart& part) {
  field.required("kind", part.kind);
  field("name", part.facts.name);
  field("count", part.facts.count);
  field("gb", part.facts.gb);
  field("watts", part.facts.watts);
  field("power_cap_w", part.facts.power_cap_w);
  field("chip", part.chip);
  field("cores", part.cores);
}

/// The number at a JSON pointer such as "/gemm/value", if it is there and above zero.
std::optional<double> figure_at(const Json& json, const std::string& pointer) {
  const Json::json_pointer place(pointer);
  if (!json.contains(place) || !json.at(place).is_number() || json.at(place) <= 0) return std::nullopt;
  return json.at(place).get<double>();
}

std::optional<PlannedSpeed> read_speed(const Json& work, const std::string& path) {
  const auto throughput = figure_at(work, "/throughput");
  const auto gemm = figure_at(work, "/gemm/value");
  const auto memory = figure_at(work, "/memory/value");
  if (!throughput || !gemm || !memory) return std::nullopt;
  const auto range = read_key<std::vector<double>>(work, path, "range");
  if (range.size() != 2) throw InputError(path + ": workload.range must hold two numbers. Save the plan again.");
  PlannedSpeed speed{read_key<std::string>(work, path, "model"),
                     read_key<std::string>(work, path, "unit"),
                     *throughput,
                     range[0],
                     range[1],
                     *gemm,
                     *memory,
                     figure_at(work, "/link/value")};
  const auto total = figure_at(work, "/step_s/total");
  if (!total) {
    // Earlier plans name only the bottleneck.
    (work.value("bottleneck", Json()) == "compute" ? speed.compute_share : speed.memory_share) = 1;
    return speed;
  }
  const auto share = [&](const std::string& key) { return figure_at(work, "/step_s/" + key).value_or(0) / *total; };
  speed.compute_share = share("compute");
  speed.memory_share = share("memory");
  speed.communication_share = share("exchange");
  speed.cap_share = share("power_cap");
  speed.heat_share = share("heat");
  return speed;
}

}  // namespace

Order parse_expectation(const std::string& text, const Machine& machine) {
  if (text.size() > kMaxExpectationLength)
    throw InputError("--expect: past the limit of 1,000 bytes. Give the cards as in '4x RTX 4090'.");
  std::string plain = replace_all(decode_text(text), "×", "x");
  for (const std::string_view separator : {"+", ";", " and "}) plain = replace_all(plain, separator, ",");
  Order order{"--expect"};
  for (const std::string& piece : split(plain, ',')) {
    OrderedCards cards{trim(piece)};
    cards.count = take_count(cards.name);
    if (cards.name.empty())
      throw InputError(fmt::format("--expect: {} names no card. Write it as in '4x RTX 4090'.", in_quotes(text)));
    cards.spec = identify_gpu(cards.name);
    std::vector<Names> present;
    present.reserve(machine.gpus.size());
    for (const Gpu& gpu : machine.gpus) present.push_back({gpu.name.value_or("")});
    if (cards.spec == nullptr && !match_name(cards.name, present).exact) {
      if (lower(cards.name).ends_with("ram"))
        throw InputError("--expect takes only cards. To check the RAM, give a plan with --plan.");
      cards.spec = gpu_within(cards.name);
      cards.gb = stated_gb(cards.name);
      if (cards.spec == nullptr) cards.spec = &require_gpu(cards.name, "--expect");
    }
    if (cards.spec != nullptr) {
      cards.name = cards.spec->name;
      if (cards.gb > cards.spec->vram_gb) cards.name += fmt::format(" with {:g} GB", cards.gb.value_or(0));
    }
    order.cards.push_back(cards);
  }
  return order;
}

Order read_plan(const std::string& path) {
  if (lower(path).ends_with(".csv"))
    throw InputError(path + ": is a parts list. Make a plan of it with `gpuplan check LIST --output plan.json`.");
  const Json plan = read_json_file(path);
  require_schema(plan, path, "gpuplan", 1);
  const auto build = plan.find("build");
  if (build == plan.end() || !build->is_object())
    throw InputError(path + ": has no build. Give a plan from `gpuplan --format json` or `gpuplan check`.");
  Order order{"the plan"};
  for (PlannedPart& part : read_key<std::vector<PlannedPart>>(*build, path, "parts")) {
    OrderedCards& facts = part.facts;
    if (facts.count < 1 || facts.count > kMaxOrdered)
      throw InputError(path + ": a part's count must be from 1 to 256. Correct it in the file.");
    if (part.kind == "ram" && facts.gb) order.ram_gb = order.ram_gb.value_or(0) + *facts.gb * facts.count;
    if (part.kind == "cpu" && part.cores) order.cores = std::clamp(*part.cores, 0, 4096) * facts.count;
    if (part.kind != "gpu") continue;
    facts.spec = identify_gpu(part.chip.value_or(facts.name));
    if (facts.spec == nullptr) facts.spec = gpu_within(facts.name);
    if (facts.spec != nullptr) facts.name = facts.spec->name;
    order.cards.push_back(facts);
  }
  if (order.cards.size() > kMaxOrdered)
    throw InputError(path + ": is past the limit of 256 kinds of card. Check that it is the right file.");
  if (const auto lanes = figure_at(plan, "/cpu/lanes_per_gpu")) order.lanes = static_cast<int>(std::min(*lanes, 16.0));
  if (plan.contains("workload")) order.speed = read_speed(plan.at("workload"), path);
  return order;
}

}  // namespace reports
