#include "bench/benchmarks/benchmark.h"
#include "bench/cli/commands.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace bench {
namespace {

using namespace reports;

Exit list_benchmarks(const Arguments& arguments) {
  Document document{"gpubench benchmarks"};
  Table table{{{"Name"}, {"Runs on"}, {"Measures"}}};
  document.records.columns = {"name", "devices", "description"};
  Json listed = Json::array();
  for (const Benchmark& benchmark : benchmarks()) {
    std::vector<std::string> devices;
    if (!benchmark.host_device.empty()) devices.push_back(benchmark.host_device);
    if (benchmark.on_gpu()) devices.emplace_back("gpu");
    table.rows.push_back({benchmark.name, join(devices), benchmark.description});
    document.records.rows.push_back({benchmark.name, join(devices), benchmark.description});
    listed.push_back({{"name", benchmark.name}, {"devices", devices}, {"description", benchmark.description}});
  }
  document.add(table);
  document.json = pretty_json({{"benchmarks", listed}});
  emit(document, arguments.output());
  return Exit::done;
}

}  // namespace

Command list_command() {
  return {.name = "list", .help = "List the benchmarks", .examples = "  gpubench list", .run = list_benchmarks};
}

}  // namespace bench
