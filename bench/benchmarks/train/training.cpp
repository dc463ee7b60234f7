#include "bench/benchmarks/train/training.h"

#include <fmt/core.h>

#include <algorithm>

#include "bench/benchmarks/train/options.h"
#include "bench/system/stopwatch.h"
#include "kernels/common/errors.h"

namespace bench::train {
namespace {

/// The warm-up is long enough for clock and power to settle.
Sampling training_sampling(Mode mode) {
  return by_mode<Sampling>(mode, {.warm_up = 0.2, .sample = 0.01, .budget = 0.5, .tolerance = 0.02},
                           {.warm_up = 1, .sample = 0.1, .budget = 3, .tolerance = 0.01},
                           {.warm_up = 5, .sample = 0.5, .budget = 15, .tolerance = 0.005});
}

std::vector<std::string> default_models(const Settings& settings) {
  if (runs_main_cases_only(settings)) return {"resnet50"};
  return {"resnet50", "resnet152"};
}

Measurement measure_training(const Job& job, const TrainingDevice& device, const std::string& model,
                             const std::string& precision) {
  Measurement checked;
  const std::string problem = device.check(precision);
  checked.verify(problem.empty(), problem);
  const int wanted = training_options(job.settings).batch.value_or(device.batch);
  const TrainingSession training(device, model, precision, wanted);
  Trainer& trainer = *training.trainer;
  // A reading of the sensors can outlast a short phase, so only whole steps take one.
  const auto timed = [&](void (Trainer::*phase)()) {
    const Stopwatch watch;
    (trainer.*phase)();
    if (phase == &Trainer::step) device.while_busy();
    training.engine->wait();
    return watch.seconds();
  };
  // The first pass chooses algorithms and touches the memory.
  trainer.forward();
  trainer.backward();
  const double first_loss = trainer.loss();
  Measurement measurement = device.measure(training_sampling(job.settings.mode), [&] {
    return Timed{timed(&Trainer::step), static_cast<double>(training.batch)};
  });
  const double forward = timed(&Trainer::forward);
  const double backward = timed(&Trainer::backward);
  const double update = timed(&Trainer::update);
  const double last_loss = trainer.loss();
  measurement.verify(last_loss < first_loss,
                     fmt::format("the loss on a fixed batch went from {:.4g} to {:.4g}", first_loss, last_loss));
  const double rate = reports::median(measurement.samples);
  measurement.params["batch"] = int64_t{training.batch};
  const char* layout = training.engine->has_channels_first() ? "NCHW" : "NHWC";
  measurement.details.insert({{"parameters", static_cast<int64_t>(trainer.network().parameters())},
                              {"layout", layout},
                              {"step_s", rounded(training.batch / rate)},
                              {"forward_s", rounded(forward)},
                              {"backward_s", rounded(backward)},
                              {"update_s", rounded(update)},
                              {"flop_per_item", rounded(trainer.network().flop() / training.batch)},
                              {"first_loss", rounded(first_loss)},
                              {"last_loss", rounded(last_loss)},
                              {"peak_memory_bytes", static_cast<int64_t>(training.bytes)},
                              {"largest_batch", int64_t{training.largest_batch}}});
  if (const auto& seen = measurement.telemetry; seen && seen->power_w && seen->power_w->median > 0)
    measurement.details["items_per_joule"] = rounded(rate / seen->power_w->median);
  if (training.batch < wanted) measurement.details["remark"] = fmt::format("a batch of {} does not fit", wanted);
  return measurement;
}

}  // namespace

TrainingSession::TrainingSession(const TrainingDevice& device, const std::string& model, const std::string& precision,
                                 int wanted_batch)
    : engine(device.make_engine(precision)) {
  const auto bytes_at = [&, value_bytes = engine->value_bytes()](int items) {
    const Network network = resnet(model, items);
    return Trainer::bytes_for(network, value_bytes) + device.overhead_bytes(network);
  };
  const size_t each = bytes_at(2) - bytes_at(1);
  const size_t fixed = bytes_at(1) - each;
  // cuDNN takes no tensor of 2^31 values.
  const size_t max_batch = ((size_t{1} << 31U) - 1) / resnet(model, 1).largest_tensor();
  largest_batch = static_cast<int>(std::min((std::max(device.free_bytes(), fixed) - fixed) / each, max_batch));
  while (!trainer) {
    batch = std::min(wanted_batch, largest_batch);
    if (batch < 1) throw kernels::Unavailable("not enough free memory for a batch of one");
    try {
      trainer = std::make_unique<Trainer>(resnet(model, batch), *engine);
    } catch (const kernels::Unavailable&) {
      // Memory that counts as free may be fragmented.
      largest_batch = batch * 7 / 8;
      engine.reset();
      engine = device.make_engine(precision);
    }
  }
  bytes = bytes_at(batch);
}

void run_training(const Job& job, const TrainingDevice& device) {
  TrainingOptions options = training_options(job.settings);
  if (options.models.empty()) options.models = default_models(job.settings);
  if (options.precisions.empty()) options.precisions = device.precisions;
  std::vector<Case> cases;
  for (const std::string& model : options.models) {
    for (const std::string& precision : options.precisions) {
      cases.push_back(
          {{{"model", model}, {"precision", precision}, {"batch", int64_t{options.batch.value_or(device.batch)}}},
           [&, precision] { return measure_training(job, device, model, precision); }});
    }
  }
  run_cases(job, cases);
}

}  // namespace bench::train
