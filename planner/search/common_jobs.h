#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/workload/estimate.h"

namespace planner {

/// What a machine does on a job that many people run, with that job's usual settings.
struct CommonJob {
  /// "largest_llm", "qlora", "images" or "resnet".
  std::string kind;
  Workload workload;
  /// Empty if the VRAM is unknown, or if the job's software needs CUDA and the machine has none.
  std::optional<bool> fits;
  /// Empty unless it fits and the cards' speed is known.
  std::optional<double> throughput;
  Range range;
};

struct JobModels {
  /// The largest of them that fits is shown.
  std::vector<ModelArchitecture> language_models;
  /// A job whose model is missing from the catalog is left out.
  std::optional<ModelArchitecture> fine_tuned;
  std::optional<ModelArchitecture> image_model;
};

/// Empty for a machine without a GPU.
std::vector<CommonJob> common_jobs(const MachineModel& machine, const JobModels& models);

}  // namespace planner
