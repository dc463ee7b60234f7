#pragma once

#include <string>
#include <vector>

#include "reports/model/report.h"

inline reports::Result gemm_result(const std::string& device, const std::vector<double>& samples,
                                   const char* dtype = "bf16") {
  return {.benchmark = "gemm",
          .device = device,
          .params = {{"dtype", dtype}, {"m", 8192}, {"n", 8192}, {"k", 8192}},
          .verified = true,
          .unit = "FLOP/s",
          .value = reports::median(samples),
          .interval = reports::median_interval(samples),
          .samples = samples};
}

/// A machine with an RTX 4090 for each speed.
inline reports::Report report_with(const std::string& label, const std::vector<double>& speeds) {
  reports::Report report{.machine = {label}};
  for (const double speed : speeds) {
    const std::string id = "gpu" + std::to_string(report.results.size());
    report.machine.gpus.push_back({id, "NVIDIA GeForce RTX 4090", label + id});
    report.results.push_back(gemm_result(id, {speed * 0.999, speed, speed * 1.001}));
  }
  return report;
}
