#include <algorithm>
#include <filesystem>

#include "planner/cli/commands.h"
#include "planner/cli/money_flags.h"
#include "planner/cli/settings.h"
#include "planner/input/import.h"
#include "planner/input/parts_list.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;
namespace fs = std::filesystem;

Exit list(const Arguments& arguments) {
  const Output output = arguments.output();
  Catalog catalog = load_catalog(currency_of(arguments));
  if (const auto quotes = arguments.get("--prices")) apply_quotes(*quotes, catalog, nullptr);
  Filter filter{
      .words = arguments.get("--name").value_or(""),
      .order = static_cast<Order>(parse_choice(arguments.get("--sort").value_or("name"), "--sort", names_of(Order{})))};
  filter.with_json = output.format == Format::json;
  if (const auto text = arguments.get("--max-price"))
    filter.most_price = parse_amount(*text, "--max-price").in(*catalog.currency);
  if (const auto text = arguments.get("--min-size")) filter.least_gb = parse_gb(*text, "--min-size");
  if (const auto text = arguments.get("--limit")) filter.limit = parse_count(*text, "--limit", 1, 1000000);
  std::vector<std::string> kinds = names_of(Kind{});
  kinds.insert(kinds.end(), {"chip", "cloud", "model", "all"});
  const size_t kind = parse_choice(arguments.get("--kind").value_or("all"), "--kind", kinds);
  if (kind < kKinds) filter.kind = static_cast<Kind>(kind);
  emit(kinds[kind] == "chip"    ? chips_view(filter)
       : kinds[kind] == "model" ? models_view(filter)
       : kinds[kind] == "cloud" ? offers_view(catalog, filter)
                                : parts_view(catalog, filter),
       output);
  return Exit::done;
}

/// An entry to a line: compact, and still open to a text editor.
std::string catalog_text(const Json& catalog) {
  std::vector<std::string> members;
  for (const auto& member : catalog.items()) {
    std::vector<std::string> entries;
    for (size_t i = 0; member.value().is_array() && i < member.value().size(); ++i)
      entries.push_back(compact_json(member.value()[i]));
    members.push_back(compact_json(member.key()) + ": " +
                      (entries.empty() ? compact_json(member.value()) : "[\n" + join(entries, ",\n") + "\n]"));
  }
  return "{" + join(members, ",\n") + "}\n";
}

Exit import_sources(const Arguments& arguments) {
  const Output output = arguments.output();
  std::error_code error;
  // All are read before any is written, so that bad input changes nothing.
  std::vector<Import> imports;
  for (const std::string& path : arguments.operands) {
    imports.push_back(fs::is_directory(path, error) ? import_opendb(path) : import_skypilot(path));
    if (std::ranges::count(imports, imports.back().file_name, &Import::file_name) > 1) {
      throw InputError(fmt::format("{}: would replace {}, as an earlier source does. Rename it, or import one.", path,
                                   imports.back().file_name));
    }
  }
  const fs::path folder = user_catalog_folder();
  fs::create_directories(folder, error);
  if (error)
    throw InputError(fmt::format("cannot make {}: {}. Set GPUPLAN_CATALOG_DIR to a folder that you can write to.",
                                 folder.string(), error.message()));

  Document document{"gpuplan catalog import"};
  document.records.columns = {"file", "outcome", "what", "count"};
  Json summary = Json::array();
  for (const Import& import : imports) {
    const std::string file = folder / import.file_name;
    write_atomically(file, catalog_text(import.catalog));
    Table table{{{"Outcome"}, {"Records", true}, {"What"}}};
    for (const auto& [outcome, counts] : {std::pair("kept", import.kept), std::pair("dropped", import.dropped)}) {
      for (const auto& [what, count] : counts) {
        table.rows.push_back({outcome, format_number(count), what});
        document.records.rows.push_back({file, outcome, what, int64_t{count}});
      }
    }
    document.add(Heading{file});
    document.add(std::move(table));
    summary.push_back({{"file", file}, {"kept", write_json(import.kept)}, {"dropped", write_json(import.dropped)}});
  }
  document.add(
      Paragraph{"Imports are marked unverified, and their zeros are taken as unknown. A part joins the search once "
                "--prices gives it a price."});
  document.json = pretty_json({{"imports", summary}});
  emit(document, output);
  return Exit::done;
}

}  // namespace

std::vector<Command> catalog_commands() {
  return {{"catalog", "List the catalog, or import into it",
           "  gpuplan catalog list --kind gpu --sort value\n  gpuplan catalog import buildcores-open-db/"},
          {"catalog list",
           "List parts, GPU chips, cloud offers or models",
           "  gpuplan catalog list --kind gpu --min-size 24G --sort value\n  gpuplan catalog list --kind chip --name "
           "4090\n  gpuplan catalog list --kind cloud --sort value",
           {{"--kind", "KIND", "gpu, cpu, motherboard, ram, storage, psu, cooler, case, other, chip, cloud or model"},
            {"--name", "WORDS", "Only names that hold these words"},
            {"--max-price", "AMOUNT", "Only entries priced at this or less"},
            {"--min-size", "SIZE", "Only entries with this much memory or storage"},
            with_choices({"--sort", "KEY", "name, price, speed, value (price per performance), watts or size"},
                         names_of(Order{})),
            {"--limit", "N", "Only the first N"},
            {"--currency", "CODE", "For all amounts (default: USD)"},
            {"--prices", "FILE", "A CSV of quotes, with the columns name and price"}},
           "",
           list},
          {"catalog import",
           "Add a BuildCores OpenDB checkout or SkyPilot vms.csv files to your catalog",
           "  gpuplan catalog import buildcores-open-db/\n  gpuplan catalog import catalogs/v8/nebius/vms.csv",
           {},
           "SOURCE...",
           import_sources}};
}

}  // namespace planner
