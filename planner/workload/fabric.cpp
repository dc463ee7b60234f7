#include "planner/workload/fabric.h"

#include <cmath>

#include "planner/catalog/constants.h"
#include "reports/support/data_files.h"
#include "reports/support/json.h"

namespace planner {
namespace {

struct Row {
  NetworkFabric fabric;
  double gbit_s = 0;
  double bus_share = 0;
};

void fields(auto& field, Row& row) {
  field.required("name", row.fabric.name);
  field.required("title", row.fabric.title);
  field.required("gbit_s", row.gbit_s);
  field.required("bus_share", row.bus_share);
  field.required("latency_s", row.fabric.latency_s);
  field("adapter_usd", row.fabric.adapter_usd);
  field("port_usd", row.fabric.port_usd);
}

std::vector<NetworkFabric> load() {
  const char* file = "networks.json";
  const reports::Json json = reports::load_data_file(file);
  const auto default_name = reports::read_key<std::string>(json, file, "default");
  std::vector<NetworkFabric> all;
  for (Row& row : reports::read_key<std::vector<Row>>(json, file, "networks")) {
    row.fabric.bus_rate = row.gbit_s * 1e9 / 8 * row.bus_share;
    if (row.fabric.bus_rate <= 0)
      throw reports::InputError("networks.json: a rate is not above zero. Correct it in the file.");
    const auto position = row.fabric.name == default_name ? all.begin() : all.end();
    all.insert(position, row.fabric);
  }
  if (all.empty()) throw reports::InputError("networks.json: lists no network. Correct it in the file.");
  return all;
}

}  // namespace

double tree_allreduce_hops(int nodes) { return 2 * std::ceil(std::log2(nodes)); }

double NetworkFabric::allreduce_seconds(double bytes, int nodes) const {
  if (nodes < 2) return 0;
  const double transfer_s = 2.0 * (nodes - 1) / nodes * bytes / bus_rate;
  const double buckets = std::ceil(bytes / constants().bucket_bytes);
  return transfer_s + buckets * tree_allreduce_hops(nodes) * latency_s;
}

std::optional<double> NetworkFabric::price_usd(int nodes) const {
  if (nodes < 2) return 0;
  if (!adapter_usd || !port_usd) return std::nullopt;
  if (nodes == 2) return nodes * *adapter_usd;
  return nodes * (*adapter_usd + *port_usd);
}

const std::vector<NetworkFabric>& fabrics() {
  static const std::vector<NetworkFabric> all = load();
  return all;
}

}  // namespace planner
