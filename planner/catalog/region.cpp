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
  field("currency", region.currency);
  field("vat", region.vat);
}

namespace {

/// Removes a leading number and its unit, such as "120v", from the text. Returns 0 if it is missing or out of range.
int take_number(std::string& text, char unit, int min, int max) {
  const size_t digits = text.find_first_not_of("0123456789");
  if (digits == 0 || digits > 3 || text[digits] != unit) return 0;
  const int number = std::stoi(text);
  text.erase(0, digits + 1);
  return number >= min && number <= max ? number : 0;
}

bool is_circuit_separator(char c) { return c == ' ' || c == '/' || c == ',' || c == '-'; }

}  // namespace

double Circuit::continuous_w() const {
  const double rated_w = count * volts * amps;
  // 220 and 230 V sockets are rated for their full current. Other voltages are derated as in North America.
  if (volts >= 220 && volts <= 230) return rated_w;
  return rated_w * constants().continuous_share;
}

std::string Circuit::name() const {
  if (count > 1) return fmt::format("{}x{}v{}a", count, volts, amps);
  return fmt::format("{}v{}a", volts, amps);
}

Circuit parse_circuit(std::string_view text, std::string_view origin) {
  std::string remaining = reports::lower(text);
  std::erase_if(remaining, is_circuit_separator);
  Circuit circuit;
  if (remaining.find('x') != std::string::npos) circuit.count = take_number(remaining, 'x', 1, 8);
  circuit.volts = take_number(remaining, 'v', 100, 277);
  circuit.amps = take_number(remaining, 'a', 1, 100);
  if (circuit.volts == 0 || circuit.amps == 0 || circuit.count == 0 || !remaining.empty()) {
    throw reports::InputError(fmt::format(
        "{}: cannot use {}. Give 100 to 277 volts and the amps, as in 120v15a or 230v16a; 2x120v15a is two circuits.",
        origin, reports::in_quotes(text)));
  }
  return circuit;
}

const Region& require_region(std::string_view code) {
  static const auto regions =
      reports::read_key<std::vector<Region>>(reports::load_data_file("regions.json"), "regions.json", "regions");
  std::string wanted = reports::upper(reports::trim(code));
  if (wanted == "UK") wanted = "GB";
  std::vector<std::string> countries;
  for (const Region& region : regions) {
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
