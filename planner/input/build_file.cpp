#include "planner/input/build_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/catalog/dates.h"
#include "planner/catalog/name_specs.h"
#include "planner/input/parts_list.h"
#include "planner/lists/list_row.h"
#include "planner/lists/name_count.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::InputError;
using reports::Json;
using reports::JsonPath;
using reports::Severity;

// Flags can add parts to a plan, and every saved plan must be readable again.
constexpr size_t kMaxPlanLines = 2000;
// This bounds the cost of looking a name up.
constexpr size_t kMaxNameLength = 300;
constexpr int kMaxGpus = 64;

/// A plan keeps its build under "build". A build file is the build itself.
const Json& build_object_of(const Json& whole, const std::string& path) {
  const Json& build = whole.contains("build") ? whole["build"] : whole;
  if (!build.is_object() || !build.contains("parts") || !build["parts"].is_array()) {
    throw InputError(path +
                     ": has no list of \"parts\". Give a build file, a plan that holds a build, or a parts list.");
  }
  return build;
}

void read_build_settings(const Json& build, const JsonPath& root, BuildFile& file) {
  const reports::FieldReader field{build, root};
  if (std::string circuit; field("circuit", circuit)) file.circuit = parse_circuit(circuit, file.name + ": circuit");
  if (std::string code; field("currency", code)) file.currency = &require_currency(code, file.name + ": currency");
  field("free_slots_between", file.free_slots_between);
  if (file.free_slots_between < 0 || file.free_slots_between > 8)
    JsonPath{&root, "free_slots_between"}.fail("must be from 0 to 8");
}

BuildFile read_json_build(const Json& whole, const std::string& path) {
  BuildFile file{path};
  const JsonPath root{nullptr, path};
  if (!whole.is_object()) root.expected("an object with \"parts\"", whole);
  if (whole.contains("schema")) reports::require_schema(whole, path, "gpuplan", 1);
  file.is_plan = whole.contains("schema") && whole.contains("build");
  const Json& build = build_object_of(whole, path);
  reports::FieldReader{whole, root}("settings", file.settings);
  read_build_settings(build, root, file);
  for (const Json& part : build["parts"]) {
    // One line over the limit is enough for the caller to reject the file.
    if (file.lines.size() > kMaxPlanLines) break;
    file.lines.push_back({fmt::format("{}, parts[{}]", path, file.lines.size()), part});
  }
  return file;
}

bool looks_like_json(const std::string& text, const std::string& path) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string::npos || path.ends_with(".json")) return true;
  // A link in Markdown or BBCode also starts with a bracket.
  const size_t second = text.find_first_not_of(" \t\r\n", first + 1);
  if (text[first] == '[')
    return second == std::string::npos || std::string_view("{[]\"").find(text[second]) != std::string_view::npos;
  return text[first] == '{' || text[first] == '/';
}

void add_note(Build& build, const char* code, const std::string& message, const char* remedy) {
  build.findings.push_back({.code = code, .severity = Severity::note, .message = message, .remedy = remedy});
}

bool has_main_fact(const Part& part) { return part.watts || part.gb || part.socket; }

/// A GPU that is not in the catalog can be planned only if its watts are given.
bool needs_catalog_entry(const Part& given) { return given.kind == Kind::gpu && !given.watts; }

/// For a name that is not in the catalog.
Part part_from_name(const Part& given, const PartLookup& failed, Build& build) {
  Part part{given.kind, given.name};
  read_specs_from_name(part);
  if (needs_catalog_entry(given) && !part.watts)
    throw InputError(failed.problem + " Or describe the card, with at least its watts.");
  const bool is_described = has_main_fact(given) || given.slots || has_main_fact(part);
  const bool needs_facts = given.kind != Kind::other && given.kind != Kind::storage;
  if (needs_facts && (!is_described || !failed.candidates.empty()))
    add_note(build, "name_unknown", failed.problem, "Give the part's full name, or its specs.");
  return part;
}

/// The facts that apply unless the line overrides them: the catalog's, or else those in the part's name.
Part default_facts(const Part& given, const BuildFile::Line& line, NameUse use, const Catalog& catalog, Build& build) {
  // A saved plan holds all its facts, and must not change with the catalog.
  if (line.part.contains("spec_source") || line.part.contains("chip"))
    return read_catalog_part(line.part, {nullptr, line.origin});
  if (given.name.empty() || given.name.size() > kMaxNameLength) {
    if (needs_catalog_entry(given))
      throw InputError(line.origin + R"(: a GPU needs a "name" to look up, or its "watts". Give one.)");
    return {given.kind, given.name};
  }
  PartLookup found = catalog.find(given.kind, given.name, line.origin, use);
  // "Gigabyte RTX 3090" is one of several cards, and their chip is known.
  if (!found.part && given.kind == Kind::gpu && use == NameUse::part_in_a_list) {
    found.part = catalog.unlisted_card(given.name);
    found.approximate = true;
  }
  if (!found.part) return part_from_name(given, found, build);
  if (found.approximate) build.findings.push_back(loose_match_note(given.name, found));
  return *found.part;
}

/// Only what the line itself says about the part.
Part read_given_part(const BuildFile::Line& line, const JsonPath& path, bool is_plan) {
  Part given;
  read_part(line.part, path, given);
  // A plan can have a longer name from a flag or a catalog, and must still be readable.
  if (given.name.size() > kMaxNameLength && !is_plan) JsonPath{&path, "name"}.fail("is past the limit of 300 bytes");
  for (const char* key : {"quantity", "qty"}) {
    if (line.part.contains(key)) JsonPath{&path, key}.fail("must be spelled \"count\"");
  }
  return given;
}

/// Removes a count such as "2x" from the name and returns it. Returns zero if the name has none.
int take_count_from_name(Part& given, const JsonPath& path) {
  if (given.name.size() > kMaxNameLength || given.kind == Kind::other) return 0;
  std::string name = given.name;
  const int count = take_count(given.kind, name).value_or(0);
  const bool differs = count > 0 && given.count != 1 && given.count != count;
  // Beside a count of kits, the number in RAM's name is that of a kit's modules.
  if (differs && given.kind == Kind::ram) return 0;
  if (differs) JsonPath{&path, "count"}.fail("differs from the count in the name");
  given.name = name;
  return count;
}

/// Overwrites the part's facts with those that the line gives, but keeps the catalog's spelling of the name.
void apply_given_facts(const BuildFile::Line& line, const JsonPath& path, Part& part) {
  const std::string name = part.name;
  read_part(line.part, path, part);
  part.name = name;
  // A fact that the user gives is no longer an estimate, unless the line has its own list of estimates.
  if (!line.part.contains("estimated"))
    std::erase_if(part.estimated, [&line](const std::string& key) { return line.part.contains(key); });
}

void apply_given_price(const Part& given, const BuildFile& file, const Catalog& catalog, Part& part) {
  if (!given.unit_price) return;
  part.unit_price = Amount{*given.unit_price, file.currency}.in(*catalog.currency);
  part.price_date = given.price_date;
  part.price_estimated = given.price_estimated;
  part.used = given.used;
  part.source = given.source.value_or("Your list");
}

void note_unknown_keys(const BuildFile::Line& line, Build& build) {
  for (const auto& item : line.part.items()) {
    if (is_part_key(item.key())) continue;
    add_note(build, "key_ignored",
             fmt::format("{}: {} is not a spec that gpuplan knows.", line.origin, reports::in_quotes(item.key())),
             "Check its spelling against docs/files.md.");
  }
}

Part resolve_line(const BuildFile::Line& line, const BuildFile& file, const Catalog& catalog, Build& build) {
  const JsonPath path{nullptr, line.origin};
  Part given = read_given_part(line, path, file.is_plan);
  // gpuplan writes both keys for every part that it saves. One that it did not know then stays as it was.
  const bool is_saved = file.is_plan && line.part.contains("price_date") && line.part.contains("source");
  const int count_in_name = is_saved ? 0 : take_count_from_name(given, path);
  const bool is_described = is_saved && !needs_catalog_entry(given) && !line.part.contains("chip");
  Part part = is_described ? Part{given.kind, given.name} : default_facts(given, line, file.name_use, catalog, build);
  apply_given_facts(line, path, part);
  if (count_in_name > 0) part.count = count_in_name;
  apply_given_price(given, file, catalog, part);
  if (part.price_date) part.price_date = format_date(parse_date(*part.price_date, line.origin + ", price_date"));
  // For a motherboard, "slots" means that many PCIe slots with unknown lanes.
  if (part.kind == Kind::motherboard && given.slots && given.pcie_slots.empty())
    part.pcie_slots.assign(static_cast<size_t>(*given.slots), {});
  note_unknown_keys(line, build);
  return part;
}

}  // namespace

reports::Finding loose_match_note(const std::string& name, const PartLookup& found) {
  const Part& part = *found.part;
  reports::Finding note{.code = "name_matched",
                        .severity = Severity::note,
                        .message = fmt::format("{} is assumed to be the {}.", reports::in_quotes(name), part.name),
                        .remedy = "If it is another part, give its full name or its specs."};
  if (part.name != name) return note;
  note.message =
      fmt::format("{} is assumed to be an unlisted {} card.", reports::in_quotes(name), part.chip.value_or(""));
  if (!found.candidates.empty())
    note.remedy = "If it is one of these, give that name: " + reports::join(found.candidates, "; ") + ".";
  return note;
}

BuildFile read_build_file(const std::string& path) {
  const std::string text = reports::read_text_file(path);
  BuildFile file;
  if (looks_like_json(text, path)) {
    file = read_json_build(reports::parse_json(text, path), path);
  } else {
    file = read_parts_list(text, path);
  }
  if (file.lines.empty()) throw InputError(path + ": lists no parts. Add at least one.");
  const size_t max_lines = file.is_plan ? kMaxPlanLines : kMaxListParts;
  if (file.lines.size() > max_lines) {
    throw InputError(fmt::format(R"({}: past the limit of {} parts. Use "count" for identical parts.)", path,
                                 reports::format_number(static_cast<double>(max_lines))));
  }
  return file;
}

Build resolve(const BuildFile& file, const Catalog& catalog) {
  Build build{.circuit = file.circuit,
              .free_slots_between = file.free_slots_between,
              .findings = file.findings,
              .echo = file.echo};
  for (const BuildFile::Line& line : file.lines) build.parts.push_back(resolve_line(line, file, catalog, build));
  const BuildHardware hardware(build);
  for (const Kind kind : {Kind::motherboard, Kind::computer_case}) {
    if (hardware.count(kind) <= 1) continue;
    const auto last = static_cast<size_t>(hardware[kind].back().part - build.parts.data());
    throw InputError(
        fmt::format("{}: with {} there is more than one {}. List the parts of one machine, each with its kind.",
                    file.lines[last].origin, reports::in_quotes(build.parts[last].name), title_of(kind)));
  }
  if (hardware.count(Kind::gpu) > kMaxGpus)
    throw InputError(file.name + ": past the limit of 64 GPUs. List the parts of one machine.");
  return build;
}

}  // namespace planner
