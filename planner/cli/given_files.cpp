#include "planner/cli/given_files.h"

#include <map>

#include "planner/input/models.h"
#include "reports/model/report_json.h"

namespace planner {
namespace {

template <class Content>
std::map<std::string, Content>& kept_files() {
  static std::map<std::string, Content> kept;
  return kept;
}

template <class Content>
const Content& read_once(const std::string& name, Content (*read)(const std::string&)) {
  std::map<std::string, Content>& kept = kept_files<Content>();
  if (!kept.contains(name)) kept.emplace(name, read(name));
  return kept.at(name);
}

}  // namespace

const ModelArchitecture& given_model(const std::string& name_or_path) { return read_once(name_or_path, require_model); }

const reports::Report& given_report(const std::string& path) { return read_once(path, reports::read_report); }

const BuildFile& given_build(const std::string& path) { return read_once(path, read_build_file); }

void forget_given_files() {
  kept_files<ModelArchitecture>().clear();
  kept_files<reports::Report>().clear();
  kept_files<BuildFile>().clear();
}

}  // namespace planner
