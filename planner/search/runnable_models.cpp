#include "planner/search/runnable_models.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "planner/catalog/constants.h"
#include "planner/workload/engine.h"

namespace planner {
namespace {

using enum Precision;

/// The types that publishers of GGUF files commonly offer, best first.
constexpr std::array kQuantisations{q8_0, q6_k, q5_k_m, q4_k_m, iq4_xs, q3_k_m, q2_k};

// Both are judgements. Quality is given up for speed only if that gains this factor, and the speed was not ample.
constexpr double kSpeedupWorthLowBits = 2.5;
constexpr double kAmpleMultipleOfReadingSpeed = 2;

constexpr int kListedContextStep = 1024;

double bits(Precision precision) { return bits_of(precision).body; }

/// Best first. More bits than the model ships in would add size and no quality.
std::vector<Precision> precisions_to_try(const ModelArchitecture& model, const std::optional<Precision>& fixed) {
  const Precision shipped = nearest_gguf_type(default_precision(model));
  // Its experts stay in MXFP4 in every published file, so other types are hardly smaller.
  if (shipped == mxfp4) return {shipped};
  Precision best = fixed.value_or(kQuantisations.front());
  if (bits(best) > bits(shipped)) best = shipped;
  std::vector<Precision> precisions{best};
  if (fixed) return precisions;
  std::ranges::copy_if(kQuantisations, std::back_inserter(precisions),
                       [&](Precision precision) { return bits(precision) < bits(best); });
  return precisions;
}

bool fits_with_margin(const MemoryFit& fit) { return fit.fits == true && !is_tight(fit); }

/// One way to run a model, which fits.
struct Choice {
  Precision precision;
  bool offload = false;
  MemoryFit fit;
};

/// Tries one model on the machine. It changes one workload in place, because a copy of that is large.
class ModelFitter {
 public:
  ModelFitter(const ModelArchitecture& model, const MachineModel& machine, const ModelSettings& settings)
      : model_(model),
        machine_(machine),
        workload_(chat_workload(model, settings)),
        precisions_(precisions_to_try(model, settings.precision)) {}

  std::optional<RunnableModel> best() {
    const std::optional<Choice> choice = choose();
    if (!choice) return std::nullopt;
    return describe(*choice);
  }

  std::optional<Workload> resident_in_4_bits_or_more() {
    std::erase_if(precisions_, [](Precision precision) { return bits(precision) < 4; });
    if (precisions_.empty()) return std::nullopt;
    const std::optional<Choice> choice = best_without_offload();
    if (!choice || !fits_with_margin(choice->fit)) return std::nullopt;
    return set(choice->precision, false);
  }

 private:
  const Workload& set(Precision precision, bool offload) {
    workload_.precision = precision;
    workload_.offload = offload;
    return workload_;
  }

  Choice attempt(Precision precision, bool offload) {
    return {precision, offload, fit_of(set(precision, offload), machine_)};
  }

  double throughput_of(const Choice& choice) {
    return predict(set(choice.precision, choice.offload), machine_, choice.fit).throughput();
  }

  /// Wholly in VRAM, or for the CPU alone in RAM. Only the smallest precision may be a tight fit.
  std::optional<Choice> best_without_offload() {
    Choice smallest = attempt(precisions_.back(), false);
    if (smallest.fit.fits != true) return std::nullopt;
    for (const Precision precision : precisions_) {
      Choice choice = attempt(precision, false);
      if (fits_with_margin(choice.fit)) return choice;
    }
    return smallest;
  }

  /// Every bit in host RAM costs speed, so this starts at q4_k_m, unless there is no choice.
  std::optional<Choice> best_with_offload() {
    for (const Precision precision : precisions_) {
      if (bits(precision) > bits(q4_k_m) && precisions_.size() > 1) continue;
      Choice choice = attempt(precision, true);
      if (choice.fit.fits == true && choice.fit.is_offloaded()) return choice;
    }
    return std::nullopt;
  }

  bool is_worth_offloading(const Choice& offloaded, const Choice& in_vram) {
    if (bits(offloaded.precision) <= bits(in_vram.precision)) return false;
    if (!machine_.rates) return true;
    const double speed = throughput_of(offloaded);
    return speed >= kAmpleMultipleOfReadingSpeed * constants().reading_speed ||
           speed * kSpeedupWorthLowBits > throughput_of(in_vram);
  }

  std::optional<Choice> choose() {
    std::optional<Choice> in_vram = best_without_offload();
    if (!can_offload(machine_) || (in_vram && bits(in_vram->precision) >= 4)) return in_vram;
    std::optional<Choice> offloaded = best_with_offload();
    if (!in_vram || (offloaded && is_worth_offloading(*offloaded, *in_vram))) return offloaded;
    return in_vram;
  }

  bool context_fits(int tokens) {
    const int asked = std::exchange(workload_.context, tokens);
    const bool fits = fits_with_margin(fit_of(workload_, machine_));
    workload_.context = asked;
    return fits;
  }

  /// The model's limit, or else a multiple of 1,024 tokens, but no less than the context that is known to fit.
  int longest_context() {
    const int limit = std::min(model_.max_context_length.value_or(kMaxContext), kMaxContext);
    if (context_fits(limit)) return limit;
    int fitting = workload_.context / kListedContextStep;
    int too_long = (limit + kListedContextStep - 1) / kListedContextStep;
    while (too_long - fitting > 1) {
      const int middle = std::midpoint(fitting, too_long);
      if (context_fits(middle * kListedContextStep)) {
        fitting = middle;
      } else {
        too_long = middle;
      }
    }
    return std::max(fitting * kListedContextStep, workload_.context);
  }

  RunnableModel describe(const Choice& choice) {
    const Workload& workload = set(choice.precision, choice.offload);
    RunnableModel row{.model = &model_,
                      .precision = choice.precision,
                      .context = workload.context,
                      .max_context = longest_context(),
                      .weights_bytes = weight_bytes(workload),
                      .tight = is_tight(choice.fit)};
    if (choice.offload) row.offloaded_share = choice.fit.placement->host.slice.weight_bytes() / row.weights_bytes;
    if (!machine_.rates) return row;
    row.throughput = throughput_of(choice);
    row.range = throughput_range(workload, machine_, choice.fit);
    row.checked = is_validated(workload, machine_, choice.fit);
    return row;
  }

  const ModelArchitecture& model_;
  const MachineModel& machine_;
  Workload workload_;
  std::vector<Precision> precisions_;
};

}  // namespace

Workload chat_workload(const ModelArchitecture& model, const ModelSettings& settings) {
  Workload workload = on_llama_cpp(typical_workload(model, Task::generate));
  workload.context = std::min(settings.context, model.max_context_length.value_or(settings.context));
  workload.kv_precision = settings.kv_precision;
  return workload;
}

bool can_offload(const MachineModel& machine) {
  return machine.cards > 0 && !machine.unified_memory && machine.ram.bytes.has_value();
}

RunnableModels runnable_models(const std::vector<ModelArchitecture>& candidates, const MachineModel& machine,
                               const ModelSettings& settings) {
  RunnableModels result;
  for (const ModelArchitecture& model : candidates) {
    if (!model.is_decoder()) continue;
    if (const auto row = ModelFitter(model, machine, settings).best()) {
      result.models.push_back(*row);
    } else {
      ++result.too_large;
    }
  }
  std::ranges::stable_sort(result.models, std::greater{}, &RunnableModel::parameters);
  return result;
}

std::optional<Workload> largest_resident_model(const std::vector<ModelArchitecture>& candidates,
                                               const MachineModel& machine) {
  const ModelSettings settings;
  const double most_parameters = machine.capacity.value_or(VramCapacity{}).mean * machine.cards * 8 / 4;
  std::vector<const ModelArchitecture*> largest_first;
  for (const ModelArchitecture& model : candidates) {
    const bool reaches_context = model.max_context_length.value_or(kMaxContext) >= settings.context;
    if (model.is_decoder() && reaches_context && model.parameters <= most_parameters) largest_first.push_back(&model);
  }
  std::ranges::stable_sort(largest_first, std::greater{}, &ModelArchitecture::parameters);
  for (const ModelArchitecture* model : largest_first) {
    if (auto workload = ModelFitter(*model, machine, settings).resident_in_4_bits_or_more()) return workload;
  }
  return std::nullopt;
}

}  // namespace planner
