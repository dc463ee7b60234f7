#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

// The user's settings for the buy-or-rent comparison. Amounts are in the plan's currency.
namespace planner {

/// An electricity price above this was most likely typed in cents. The limit is an estimate.
inline constexpr double kMaxKwhPriceUsd = 2;

/// What owning costs besides the parts and their electricity.
struct Overheads {
  /// Fractions of the price: tax is paid at purchase, resale is recovered at the end, and upkeep is paid each year.
  double tax = 0;
  double resale = 0;
  double upkeep = 0;
  /// kWh of air conditioning for each kWh that the machine uses.
  double room_cooling = 0;
  /// Annual, applied to all future payments.
  double discount_rate = 0;
  double build_cost = 0;
};

/// Inputs for the break-even date, the CO2 figure and the sensitivity analysis. They do not change the costs.
struct ForecastSettings {
  std::optional<std::chrono::sys_days> start;
  std::optional<double> g_co2_per_kwh;
  /// The relative uncertainty of prices and of utilization, in either direction.
  double price_doubt = 0;
  double use_doubt = 0;
};

/// The kind of cloud offer that buying is compared with.
enum class RentalBaseline { on_demand, large_cloud, marketplace, spot, colab, api, any };
inline std::vector<std::string> names_of(RentalBaseline /*tag*/) {
  return {"on-demand", "large-cloud", "marketplace", "spot", "colab", "api", "any"};
}

struct RentalSettings {
  RentalBaseline baseline = RentalBaseline::on_demand;
  /// The user's own quote for renting one hour of the planned machine's work.
  std::optional<double> per_hour;
  std::optional<double> api_per_million;

  double storage_gb = 0;
  double per_gb_month = 0;
  /// Per month. Unless the user gives a price, only the large clouds charge for egress.
  double egress_gb = 0;
  std::optional<double> per_egress_gb;
  /// Whether the user gave storage or egress. If not, `per_hour` is assumed to include them.
  bool fixed_costs_given = false;

  /// How long one job takes on the planned machine.
  std::optional<double> run_hours;
  bool can_resume = true;
  double restart_minutes = 0;
  double spot_loss = 0;
  double colab_run_hours = 24;
  double colab_free_hours = 0;
};

}  // namespace planner
