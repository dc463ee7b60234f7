#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

// What the user says about money. Amounts are in the plan's currency.
namespace planner {

/// An estimate. A price above it was most likely typed in cents.
inline constexpr double kMaxKwhPriceUsd = 2;

/// What owning costs besides the parts and their electricity.
struct Overheads {
  /// Shares of the price: paid with it, got back at the end, and paid each year.
  double tax = 0;
  double resale = 0;
  double upkeep = 0;
  /// kWh of air conditioning for each kWh that the machine uses.
  double room_cooling = 0;
  /// A year, on all later payments.
  double discount_rate = 0;
  double build_cost = 0;
};

/// What frames the answer without changing it.
struct Outlook {
  std::optional<std::chrono::sys_days> start;
  std::optional<double> g_co2_per_kwh;
  /// The shares by which prices and use may be off, either way.
  double price_doubt = 0;
  double use_doubt = 0;
};

/// The offers that the verdict is held against.
enum class Against { on_demand, large_cloud, marketplace, spot, colab, api, any };
inline std::vector<std::string> names_of(Against /*tag*/) {
  return {"on-demand", "large-cloud", "marketplace", "spot", "colab", "api", "any"};
}

struct Renting {
  Against against = Against::on_demand;
  /// The user's own price for an hour of the machine's work.
  std::optional<double> per_hour;
  std::optional<double> api_per_million;

  double storage_gb = 0;
  double per_gb_month = 0;
  /// A month. Without a price of the user's, only the large clouds charge for it.
  double egress_gb = 0;
  std::optional<double> per_egress_gb;
  /// Otherwise the user's own price is taken to cover them.
  bool standing_costs_given = false;

  /// One job on the planned machine.
  std::optional<double> run_hours;
  bool can_resume = true;
  double restart_minutes = 0;
  double spot_loss = 0;
  double colab_run_hours = 24;
  double colab_free_hours = 0;
};

}  // namespace planner
