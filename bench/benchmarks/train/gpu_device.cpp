#include "bench/benchmarks/train/gpu_device.h"

#include <fmt/core.h>

#include <algorithm>

#include "bench/benchmarks/train/checks.h"
#include "bench/benchmarks/train/gpu_cudnn.h"
#include "bench/benchmarks/train/gpu_cudnn_engine.h"
#include "kernels/common/errors.h"
#include "reports/support/units.h"

namespace bench::gpu {
namespace {

/// Sends a finding and throws Unavailable if cuDNN cannot be used.
void start_cudnn(const Card& card) {
  try {
    cudnn::require_usable_cudnn(card);
  } catch (const kernels::Unavailable& error) {
    send(
        {.finding = reports::Finding{
             .code = "cudnn_missing",
             .severity = reports::Severity::note,
             .message = fmt::format("Training was not measured on the GPUs, because it needs cuDNN: {}.", error.what()),
             .remedy = fmt::format("Install that, or NVIDIA's libcudnn9-cuda-{} package.", CUDART_VERSION / 1000)}});
    throw;
  }
}

std::unique_ptr<train::Engine> engine_for(const Card& card, const std::string& precision, Layout layout,
                                          size_t workspace_bytes) {
  const double capability = card.facts().compute_capability.value_or(0);
  const TrainingPrecision& format = format_of(precision);
  if (capability < format.min_capability) throw kernels::Unavailable("this card has no " + precision);
  // cuDNN's tensor core kernels are fastest in NHWC and its others in NCHW. With the other layout it transposes.
  const bool on_tensor_cores = precision != "fp32" && capability >= 7;
  const bool channels_first = layout == Layout::fastest && !on_tensor_cores;
  return make_cudnn_engine(card, format, channels_first, workspace_bytes);
}

}  // namespace

train::TrainingDevice cudnn_device(Card& card, const Settings& settings, Layout layout) {
  start_cudnn(card);
  // A small workspace rules out the algorithms that take longest to try.
  const size_t workspace =
      std::min<size_t>(card.usable_memory() / 16, by_mode(settings.mode, 128, 1024, 1024) * reports::kMiB);
  train::TrainingDevice device{.precisions = {"fp32", "fp16"}, .batch = 64};
  if (card.facts().compute_capability >= 8 && !train::runs_main_cases_only(settings))
    device.precisions = {"fp32", "tf32", "fp16", "bf16"};
  device.make_engine = [&card, layout, workspace](const std::string& precision) {
    return engine_for(card, precision, layout, workspace);
  };
  device.check = [make_engine = device.make_engine](const std::string& precision) {
    return train::check_against_reference(*make_engine(precision), format_of(precision).tolerance);
  };
  device.overhead_bytes = [workspace](const train::Network& /*network*/) { return workspace; };
  // The engine has taken its workspace by then.
  device.free_bytes = [&card, workspace] { return card.usable_memory() + workspace; };
  device.while_busy = [&card] { card.take_reading(); };
  device.measure = [&card](const Sampling& sampling, const Step& step) {
    Measurement measurement = card.measure_step(sampling, step);
    measurement.details["library"] = cudnn::library_name();
    return measurement;
  };
  return device;
}

}  // namespace bench::gpu
