#include "planner/catalog/region.h"

#include <fmt/core.h>

#include "planner/catalog/constants.h"
#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {

void fields(auto& field, Region& region) {
  field.required("code", region.code);
  field.required("name", region.name);
  field.required("usd_per_kwh", region.usd_per_kwh);
  field.required("source", region.source);
  field.required("circuit", region.circuit);
  field("circuit_estimated", region.circuit_estimated);
  field("g_co2_per_kwh", region.g_co2_per_kwh);
  field("co2_year", region.co2_year);
}

double Circuit::continuous_w() const {
  // 220 and 230 V sockets are rated for their full current. The other voltages follow the North American rule.
  const bool full_current = volts >= 220 && volts <= 230;
  return count * volts * amps * (full_current ? 1 : constants().continuous_share);
}

std::string Circuit::name() const {
  return fmt::format("{}{}v{}a", count > 1 ? fmt::format("{}x", count) : "", volts, amps);
}

Circuit parse_circuit(std::string_view text, std::string_view origin) {
  std::string rest = reports::lower(text);
  std::erase_if(rest, [](char c) { return c == ' ' || c == '/' || c == ',' || c == '-'; });
  const auto take = [&rest](char unit, int least, int most) {
    const size_t end = rest.find(unit);
    if (end == std::string::npos || end == 0 || end > 3 || rest.find_first_not_of("0123456789") != end) return 0;
    const int number = std::stoi(rest);
    rest.erase(0, end + 1);
    return number >= least && number <= most ? number : 0;
  };
  const int count = rest.find('x') == std::string::npos ? 1 : take('x', 1, 8);
  const Circuit circuit{take('v', 100, 277), take('a', 1, 100), count};
  if (circuit.volts == 0 || circuit.amps == 0 || circuit.count == 0 || !rest.empty()) {
    throw reports::InputError(fmt::format(
        "{}: cannot use {}. Give 100 to 277 volts and the amps, as in 120v15a or 230v16a; 2x120v15a is two circuits.",
        origin, reports::in_quotes(text)));
  }
  return circuit;
}

Region require_region(std::string_view code) {
  std::string wanted = reports::upper(reports::trim(code));
  if (wanted == "UK") wanted = "GB";
  std::vector<std::string> countries;
  for (const Region& region :
       reports::read_key<std::vector<Region>>(reports::load_data_file("regions.json"), "regions.json", "regions")) {
    if (region.code == wanted || reports::upper(region.name) == wanted) return region;
    if (region.code.size() == 2) countries.push_back(region.code);
  }
  std::ranges::sort(countries);
  throw reports::InputError(
      fmt::format("--region: {} is not in the catalog. Give --electricity and --circuit instead, a US state such as "
                  "US-CA, or one of: {}.",
                  reports::in_quotes(code), reports::join(countries, " ")));
}

}  // namespace planner
