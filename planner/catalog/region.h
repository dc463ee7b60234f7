#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace planner {

/// The mains circuits that are dedicated to the machine.
struct Circuit {
  int volts = 120;
  int amps = 15;
  int count = 1;

  /// The continuous load that they may carry together.
  double continuous_w() const;
  /// "120v15a", "2x120v15a".
  std::string name() const;
};

/// Throws InputError that names `origin`.
Circuit parse_circuit(std::string_view text, std::string_view origin);

/// A row of data/regions.json.
struct Region {
  std::string code;
  std::string name;
  double usd_per_kwh = 0;
  std::string source;
  std::string circuit;
  bool circuit_estimated = false;
  std::optional<double> g_co2_per_kwh;
  std::optional<int> co2_year;
  /// Each is empty if the catalog lacks it.
  std::optional<std::string> currency;
  std::optional<double> vat;
};

/// Throws InputError that lists the known codes.
const Region& require_region(std::string_view code);

}  // namespace planner
