#pragma once

#include <optional>
#include <vector>

#include "planner/catalog/constants.h"
#include "planner/workload/prediction.h"

// Which of the built-in language models a machine runs with llama.cpp for one user, and in which quantisation.
namespace planner {

struct ModelSettings {
  /// A model whose own limit is lower gets that.
  int context = 8192;
  KvPrecision kv_precision = KvPrecision::f16;
  /// Replaces the search for the best quantisation. A model that ships in fewer bits keeps those.
  std::optional<Precision> precision;
};

/// A model as the machine would run it. `estimate` gives the same figures for the same settings.
struct RunnableModel {
  const ModelArchitecture* model = nullptr;
  Precision precision = Precision::q8_0;
  int context = 0;
  /// The longest that fits in this precision, with the same margin. An offloaded model then has more in host RAM.
  int max_context = 0;
  double weights_bytes = 0;
  /// The share of the weights that is in host RAM for want of VRAM.
  double offloaded_share = 0;
  /// It fits, but by less than the estimate's error.
  bool tight = false;
  /// Unknown for a card that is neither in the catalog nor measured.
  std::optional<double> throughput;
  Range range;
  /// Whether published runs of this kind check the speed.
  bool checked = false;

  double parameters() const { return model->parameters; }
  bool is_offloaded() const { return offloaded_share > 0; }
  bool is_slow() const { return throughput && *throughput < constants().reading_speed; }
  bool loses_quality() const { return bits_of(precision).body < 4; }
};

struct RunnableModels {
  /// The one with the most parameters first.
  std::vector<RunnableModel> models;
  /// The number of language models that do not fit.
  int too_large = 0;
};

/// The workload that a row describes, before its precision is chosen.
Workload chat_workload(const ModelArchitecture& model, const ModelSettings& settings);

/// Whether the machine has host RAM of a known size beside its VRAM.
bool can_offload(const MachineModel& machine);

/// The machine's VRAM must be known, or for the CPU alone its RAM. The result points into `candidates`.
RunnableModels runnable_models(const std::vector<ModelArchitecture>& candidates, const MachineModel& machine,
                               const ModelSettings& settings);

/// The largest of the candidates that fits in VRAM in 4 bits or more with the default settings, as the machine would
/// run it. It tries no more models than it must.
std::optional<Workload> largest_resident_model(const std::vector<ModelArchitecture>& candidates,
                                               const MachineModel& machine);

}  // namespace planner
