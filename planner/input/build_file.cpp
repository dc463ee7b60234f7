#include "planner/input/build_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/catalog/dates.h"
#include "planner/catalog/name_facts.h"
#include "planner/input/parts_list.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::InputError;
using reports::Json;
using reports::JsonPath;
using reports::Severity;

constexpr size_t kMaxLines = 200;
// Flags add lines to a plan, and it must open again.
constexpr size_t kMaxPlanLines = 2000;
constexpr size_t kMaxNameLength = 300;
constexpr int kMaxGpus = 64;

BuildFile from_json(const Json& whole, const std::string& path) {
  BuildFile file{path};
  const JsonPath root{nullptr, path};
  if (!whole.is_object()) root.expected("an object with \"parts\"", whole);
  if (whole.contains("schema")) reports::require_schema(whole, path, "gpuplan", 1);
  file.is_plan = whole.contains("schema") && whole.contains("build");
  const Json& build = whole.contains("build") ? whole["build"] : whole;
  if (!build.is_object() || !build.contains("parts") || !build["parts"].is_array()) {
    throw InputError(path +
                     ": has no list of \"parts\". Give a build file, a plan that holds a build, or a parts list.");
  }
  reports::FieldReader{whole, root}("settings", file.settings);
  const reports::FieldReader field{build, root};
  if (std::string circuit; field("circuit", circuit)) file.circuit = parse_circuit(circuit, path + ": circuit");
  if (std::string code; field("currency", code)) file.currency = &require_currency(code, path + ": currency");
  field("free_slots_between", file.free_slots_between);
  if (file.free_slots_between < 0 || file.free_slots_between > 8)
    JsonPath{&root, "free_slots_between"}.fail("must be from 0 to 8");
  for (const Json& part : build["parts"]) {
    if (file.lines.size() <= kMaxPlanLines)
      file.lines.push_back({fmt::format("{}, parts[{}]", path, file.lines.size()), part});
  }
  return file;
}

void note(Build& build, const char* code, const std::string& message, const char* remedy) {
  build.findings.push_back({code, Severity::note, std::nullopt, message, remedy});
}

/// The catalog's facts on the part, or failing that what its name says.
Part starting_point(const Part& given, const BuildFile::Line& line, const Catalog& catalog, Build& build) {
  // A saved plan holds all its facts, and must not change with the catalog.
  if (line.part.contains("spec_source") || line.part.contains("chip"))
    return read_catalog_part(line.part, {nullptr, line.origin});
  Part plain{given.kind, given.name};
  const bool gpu = given.kind == Kind::gpu;
  if (given.name.empty() || given.name.size() > kMaxNameLength) {
    if (!gpu || given.watts) return plain;
    throw InputError(line.origin + R"(: a GPU needs a "name" to look up, or its "watts". Give one.)");
  }
  const Lookup found = catalog.find(given.kind, given.name, line.origin);
  if (found.part && found.loose) build.findings.push_back(loose_match_note(given.name, *found.part));
  if (found.part) return *found.part;
  if (gpu && !given.watts) throw InputError(found.problem + " Or describe the card, with at least its watts.");
  read_facts_from_name(plain);
  const bool described =
      given.watts || given.gb || given.socket || given.slots || plain.watts || plain.gb || plain.socket;
  if (!described && given.kind != Kind::other && given.kind != Kind::storage)
    note(build, "name_unknown", found.problem, "Or give the part's facts.");
  return plain;
}

Part resolve_line(const BuildFile::Line& line, const BuildFile& file, const Catalog& catalog, Build& build) {
  const JsonPath path{nullptr, line.origin};
  Part given;
  read_part(line.part, path, given);
  // The limit bounds the cost of looking a name up. A plan may have a longer one from a flag or a catalog, and must
  // open.
  const bool long_name = given.name.size() > kMaxNameLength;
  if (long_name && !file.is_plan) JsonPath{&path, "name"}.fail("is past the limit of 300 bytes");
  for (const char* key : {"quantity", "qty"}) {
    if (line.part.contains(key)) JsonPath{&path, key}.fail("must be spelled \"count\"");
  }
  // "2x 32GB" is one kit of RAM.
  const bool uncounted = long_name || given.kind == Kind::ram || given.kind == Kind::other;
  const int counted = uncounted ? 0 : take_count(given.name).value_or(0);
  if (counted > 0 && given.count != 1 && given.count != counted)
    JsonPath{&path, "count"}.fail("differs from the count in the name");
  Part part = starting_point(given, line, catalog, build);
  const std::string name = part.name;
  read_part(line.part, path, part);
  part.name = name;
  if (counted > 0) part.count = counted;
  std::erase_if(part.estimated,
                [&](const std::string& key) { return !line.part.contains("estimated") && line.part.contains(key); });
  if (given.unit_price) {
    part.unit_price = Amount{*given.unit_price, file.currency}.in(*catalog.currency);
    part.price_date = given.price_date;
    part.price_estimated = given.price_estimated;
    part.used = given.used;
    part.source = given.source.value_or("Your list");
  }
  if (part.price_date) part.price_date = format_date(parse_date(*part.price_date, line.origin + ", price_date"));
  // For a board, a count of slots stands for that many of unknown wiring.
  if (part.kind == Kind::motherboard && given.slots && given.pcie_slots.empty())
    part.pcie_slots.assign(static_cast<size_t>(*given.slots), {});
  for (const auto& item : line.part.items()) {
    if (!is_part_key(item.key()))
      note(build, "key_ignored",
           fmt::format("{}: {} is not a fact that gpuplan knows.", line.origin, reports::in_quotes(item.key())),
           "Check its spelling against docs/build-files.md.");
  }
  return part;
}

}  // namespace

reports::Finding loose_match_note(const std::string& name, const Part& part) {
  const std::string taken_for =
      part.name == name ? "an unlisted " + part.chip.value_or("") + " card" : "the " + part.name;
  return {"name_matched", Severity::note, std::nullopt,
          fmt::format("{} is taken for {}.", reports::in_quotes(name), taken_for),
          "If it is another part, give its full name or its facts."};
}

BuildFile read_build_file(const std::string& path) {
  const std::string text = reports::read_text_file(path);
  const size_t first = text.find_first_not_of(" \t\r\n");
  const bool json = first == std::string::npos || text[first] == '{' || text[first] == '[' || text[first] == '/' ||
                    path.ends_with(".json");
  BuildFile file = json ? from_json(reports::parse_json(text, path), path) : read_parts_list(text, path);
  if (file.lines.empty()) throw InputError(path + ": lists no parts. Add at least one.");
  if (const size_t most = file.is_plan ? kMaxPlanLines : kMaxLines; file.lines.size() > most) {
    throw InputError(fmt::format(R"({}: past the limit of {} parts. Use "count" for like parts.)", path,
                                 reports::format_number(static_cast<double>(most))));
  }
  return file;
}

Build resolve(const BuildFile& file, const Catalog& catalog) {
  Build build{.circuit = file.circuit, .free_slots_between = file.free_slots_between};
  for (const BuildFile::Line& line : file.lines) build.parts.push_back(resolve_line(line, file, catalog, build));
  const BuildRig rig(build);
  for (const Kind kind : {Kind::motherboard, Kind::computer_case}) {
    if (rig.count(kind) > 1)
      throw InputError(
          fmt::format("{}: has more than one {}. List the parts of one machine.", file.name, title_of(kind)));
  }
  if (rig.count(Kind::gpu) > kMaxGpus)
    throw InputError(file.name + ": past the limit of 64 GPUs. List the parts of one machine.");
  return build;
}

}  // namespace planner
