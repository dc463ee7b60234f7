#pragma once

#include <optional>

#include "planner/catalog/part.h"

namespace planner {

/// How data gets from one GPU to another, slowest first: through host memory, by PCIe peer-to-peer, or over NVLink.
enum class GpuRoute { host, peer, nvlink };

/// An all-reduce within one machine, from a report. The rate is NCCL's bus bandwidth in B/s.
struct MeasuredAllReduce {
  int cards = 0;
  double rate = 0;
  std::optional<double> latency_s;
};

/// How the cards reach the host and each other.
struct GpuLink {
  int gen = 0;
  int lanes = 0;
  GpuRoute route = GpuRoute::host;
  double nvlink_rate = 0;
  std::optional<double> measured_copy_rate;
  std::optional<MeasuredAllReduce> measured_allreduce;

  /// Pinned copies from the host, in B/s.
  double copy_rate() const;
  /// NCCL's bus bandwidth. With more cards than were measured, the modelled rate is an upper limit, because an NVLink
  /// bridge joins only two.
  double bus_rate(int cards) const;
  /// The larger of the fitted and the measured latency. Only the fitted one includes the framework's overhead.
  double latency_s(double fitted_s) const;
  /// The time of a ring all-reduce, without its latency.
  double allreduce_seconds(double bytes, int cards) const;
};

/// The card's link in a slot that gives it all its lanes. SXM modules use NVLink; GeForce cards copy through the host.
GpuLink native_link(const Part& card);

/// The link that two different cards, or a card and its slot, both support.
GpuLink slower_of(GpuLink a, const GpuLink& b);

}  // namespace planner
