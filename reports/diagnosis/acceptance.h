#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/gpu/gpu_specs.h"
#include "reports/model/report.h"

// What a machine was meant to be.
namespace reports {

struct OrderedCards {
  std::string name;
  /// Null for a model outside the catalog, which must then match by name.
  const GpuSpec* spec = nullptr;
  int count = 1;
  std::optional<double> gb;
  std::optional<double> watts;
  std::optional<double> power_cap_w;
};

/// A plan's prediction, with the rates behind it and the share of a step that each one sets.
struct PlannedSpeed {
  std::string model;
  std::string unit;
  double throughput = 0;
  double low = 0;
  double high = 0;
  double gemm = 0;
  double memory = 0;
  std::optional<double> link;
  double compute_share = 0;
  double memory_share = 0;
  double communication_share = 0;
  /// What the plan allowed for a power cap and for heat.
  double cap_share = 0;
  double heat_share = 0;
};

struct Order {
  /// "the plan" or "--expect".
  std::string origin;
  std::vector<OrderedCards> cards;
  std::optional<int> lanes;
  std::optional<double> ram_gb;
  std::optional<int> cores;
  std::optional<PlannedSpeed> speed;
};

/// From "4x RTX 4090" or "2x 4090, 1x 3090". A name outside the catalog must be one of the machine's. Throws
/// InputError.
Order parse_expectation(const std::string& text, const Machine& machine);

/// From a plan that gpuplan saved. Throws InputError.
Order read_plan(const std::string& path);

/// One thing that was ordered, and what came.
struct OrderLine {
  std::string item;
  std::string ordered;
  std::string found;
  /// Nothing if the report does not tell.
  std::optional<bool> met;
};

struct Delivery {
  std::vector<OrderLine> lines;
  std::vector<Finding> findings;
};

/// Adds to `delivery`.
void check_delivery(const Order& order, const Report& report, Delivery& delivery);

}  // namespace reports
