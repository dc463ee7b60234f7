#include "planner/web/form_data.h"

#include "planner/input/diffusion_models.h"
#include "planner/input/model_entries.h"
#include "reports/gpu/chips.h"
#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace reports;

Json suggestion(const std::string& value, const std::string& label = "") {
  return {{"value", value}, {"label", label}};
}

Json model_suggestions() {
  Json models = Json::array();
  for (const ModelEntry& entry : model_entries())
    models.push_back(suggestion(entry.name, entry.superseded ? "superseded" : ""));
  for (const ModelArchitecture& model : diffusion_models()) models.push_back(suggestion(model.name));
  return models;
}

Json chip_suggestions() {
  Json chips = Json::array({suggestion("none", "the CPU alone")});
  for (const GpuSpec* chip : all_chips()) chips.push_back(suggestion(chip->name));
  return chips;
}

/// Of the list `key` in the data file of that name.
Json code_suggestions(const std::string& key, const char* label_key) {
  const Json file = load_data_file(key + ".json");
  Json codes = Json::array();
  for (const Json& row : file.at(key)) codes.push_back(suggestion(row.at("code"), row.at(label_key)));
  return codes;
}

}  // namespace

std::string flags_json(const std::map<std::string, std::vector<Command>>& programs) {
  Json json = Json::object();
  for (const auto& [program, commands] : programs) {
    for (const Command& command : commands) {
      Json& flags = json[trim(program + " " + command.name)] = Json::object();
      for (const Flag& flag : command.flags)
        flags[flag.name] = {
            {"isSwitch", flag.value.empty()}, {"group", flag.group}, {"help", flag.help}, {"choices", flag.choices}};
    }
  }
  return json.dump();
}

std::string names_json() {
  const Json json{{"--model", model_suggestions()},
                  {"--gpu", chip_suggestions()},
                  {"--region", code_suggestions("regions", "name")},
                  {"--currency", code_suggestions("currencies", "sign")}};
  return json.dump();
}

}  // namespace planner
