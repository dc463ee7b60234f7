#include <algorithm>
#include <filesystem>

#include "planner/catalog/retail.h"
#include "planner/cli/commands.h"
#include "planner/cli/cost_flags.h"
#include "planner/cli/flag_values.h"
#include "planner/input/import.h"
#include "planner/input/quotes.h"
#include "planner/views/views.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;
namespace fs = std::filesystem;

CatalogFilter read_filter(const Arguments& arguments, const Currency& currency) {
  CatalogFilter filter{.words = arguments.get("--name").value_or("")};
  if (const auto text = arguments.get("--sort"))
    filter.order = static_cast<SortOrder>(parse_choice(*text, "--sort", names_of(SortOrder{})));
  if (const auto text = arguments.get("--max-price"))
    filter.max_price = parse_amount(*text, "--max-price").in(currency);
  filter.min_gb = gb_flag(arguments, "--min-size");
  filter.limit = count_flag(arguments, "--limit", 1, 1000000);
  return filter;
}

Document view_of_kind(const std::string& name, const Catalog& catalog, CatalogFilter filter) {
  std::vector<std::string> kinds = names_of(Kind{});
  kinds.insert(kinds.end(), {"chip", "machine", "cloud", "model", "all"});
  const size_t index = parse_choice(name, "--kind", kinds);
  if (kinds[index] == "chip") return chips_view(filter);
  if (kinds[index] == "machine") return machines_view(*catalog.currency, filter);
  if (kinds[index] == "cloud") return offers_view(catalog, filter);
  if (kinds[index] == "model") return models_view(filter);
  if (index < kKinds) filter.kind = static_cast<Kind>(index);
  return parts_view(catalog, filter);
}

/// Only those that the other filters may keep, since reading a part's facts takes far longer than reading its name.
void add_retail_parts(const Arguments& arguments, const std::string& words, Catalog& catalog) {
  const std::string wanted_kind = lower(arguments.get("--kind").value_or("all"));
  const std::vector<std::string> wanted = split(lower(words), ' ');
  for (size_t index = 0; index < kKinds; ++index) {
    const auto kind = static_cast<Kind>(index);
    if (wanted_kind != "all" && wanted_kind != name_of(kind)) continue;
    for (const RetailEntry& entry : retail_entries(kind)) {
      const auto is_in_name = [name = lower(entry.name())](const std::string& word) {
        return name.find(word) != std::string::npos;
      };
      if (std::ranges::all_of(wanted, is_in_name)) catalog.parts.push_back(retail_part(kind, {&entry}));
    }
  }
}

Exit run_list(const Arguments& arguments) {
  const Output output = arguments.output();
  Catalog catalog = load_catalog(read_currency(arguments));
  if (const auto quotes = arguments.get("--prices")) apply_quotes(*quotes, catalog, nullptr);
  CatalogFilter filter = read_filter(arguments, *catalog.currency);
  filter.with_json = output.format == Format::json;
  if (arguments.has("--retail") || arguments.has("--name")) add_retail_parts(arguments, filter.words, catalog);
  emit(view_of_kind(arguments.get("--kind").value_or("all"), catalog, filter), output);
  return Exit::done;
}

/// JSON with one list entry per line, which is compact and still easy to edit.
std::string one_entry_per_line(const Json& value) {
  if (!value.is_array() || value.empty()) return compact_json(value);
  std::vector<std::string> entries;
  entries.reserve(value.size());
  for (const Json& entry : value) entries.push_back(compact_json(entry));
  return "[\n" + join(entries, ",\n") + "\n]";
}

std::string catalog_text(const Json& catalog) {
  std::vector<std::string> members;
  for (const auto& member : catalog.items())
    members.push_back(compact_json(member.key()) + ": " + one_entry_per_line(member.value()));
  return "{" + join(members, ",\n") + "}\n";
}

Import read_source(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return import_opendb(path);
  return import_skypilot(path);
}

std::vector<Import> read_sources(const std::vector<std::string>& paths) {
  std::vector<Import> imports;
  for (const std::string& path : paths) {
    imports.push_back(read_source(path));
    const std::string& file_name = imports.back().file_name;
    if (std::ranges::count(imports, file_name, &Import::file_name) > 1) {
      throw InputError(
          fmt::format("{}: would replace {}, which an earlier source also writes. Rename it, or import only one.", path,
                      file_name));
    }
  }
  return imports;
}

fs::path create_catalog_folder() {
  fs::path folder = user_catalog_folder();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw InputError(fmt::format("cannot create {}: {}. Set GPUPLAN_CATALOG_DIR to a folder that you can write to.",
                                 folder.string(), error.message()));
  return folder;
}

void add_import_counts(const Import& source, const std::string& file, Document& document) {
  Table table{{{"Outcome"}, {"Records", true}, {"What"}}};
  for (const auto& [outcome, counts] : {std::pair("kept", source.kept), std::pair("dropped", source.dropped)}) {
    for (const auto& [what, count] : counts) {
      table.rows.push_back({outcome, format_number(count), what});
      document.records.rows.push_back({file, outcome, what, int64_t{count}});
    }
  }
  document.add(Heading{file});
  document.add(std::move(table));
}

Exit run_import(const Arguments& arguments) {
  const Output output = arguments.output();
  // Read every source before writing any, so that bad input changes nothing.
  const std::vector<Import> imports = read_sources(arguments.operands);
  const fs::path folder = create_catalog_folder();

  Document document{"gpuplan catalog import"};
  document.records.columns = {"file", "outcome", "what", "count"};
  Json summary = Json::array();
  for (const Import& source : imports) {
    const std::string file = folder / source.file_name;
    write_atomically(file, catalog_text(source.catalog));
    add_import_counts(source, file, document);
    summary.push_back({{"file", file}, {"kept", write_json(source.kept)}, {"dropped", write_json(source.dropped)}});
  }
  document.add(Paragraph{
      "Imported entries are marked unverified, and a value of zero is treated as unknown. gpuplan considers an "
      "imported part once --prices gives it a price."});
  document.json = pretty_json({{"imports", summary}});
  emit(document, output);
  return Exit::done;
}

Command list_command() {
  const std::vector<Flag> flags{
      {"--kind", "KIND",
       "gpu, cpu, motherboard, ram, storage, psu, cooler, case, other, chip, machine, cloud or model"},
      {"--name", "WORDS", "Only entries whose name contains all these words, those of the retail catalog too"},
      {"--retail", "", "Also list the retail catalog, whose parts are unverified and have no prices"},
      {"--max-price", "AMOUNT", "Only entries that cost this much or less"},
      {"--min-size", "SIZE", "Only entries with at least this much memory or storage"},
      with_choices({"--sort", "KEY", "name, price, speed, value (price per performance), watts or size"},
                   names_of(SortOrder{})),
      {"--limit", "N", "Only the first N entries"},
      {"--currency", "CODE", "Currency of all amounts (default: USD)"},
      prices_flag()};
  return {.name = "catalog list",
          .help = "List parts, GPU chips, cloud offers or models",
          .examples =
              "  gpuplan catalog list --kind gpu --min-size 24G --sort value\n"
              "  gpuplan catalog list --kind chip --name 4090\n"
              "  gpuplan catalog list --kind motherboard --name 'x870e taichi'\n"
              "  gpuplan catalog list --kind cloud --sort value",
          .flags = flags,
          .run = run_list};
}

}  // namespace

std::vector<Command> catalog_commands() {
  return {{.name = "catalog",
           .help = "List the catalog, or import into it",
           .examples = "  gpuplan catalog list --kind gpu --sort value\n"
                       "  gpuplan catalog import buildcores-open-db/"},
          list_command(),
          {.name = "catalog import",
           .help = "Add a BuildCores OpenDB checkout or SkyPilot vms.csv files to your catalog",
           .examples = "  gpuplan catalog import buildcores-open-db/\n"
                       "  gpuplan catalog import catalogs/v8/nebius/vms.csv",
           .operands = "SOURCE...",
           .run = run_import}};
}

}  // namespace planner
