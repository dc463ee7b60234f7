#include "bench/benchmarks/train/training.h"

#include <fmt/core.h>

#include <algorithm>

#include "bench/benchmarks/train/options.h"
#include "bench/system/stopwatch.h"
#include "kernels/common/errors.h"

namespace bench::train {
namespace {

Measurement measure_training(const Job& job, const Processor& processor, const std::string& model,
                             const std::string& precision) {
  Measurement checked;
  const std::string problem = processor.check(precision);
  checked.verify(problem.empty(), problem);
  const int wanted = training_options(job.settings).batch.value_or(processor.batch);
  const Training training(processor, model, precision, wanted);
  Trainer& trainer = *training.trainer;
  // A reading of the sensors can outlast a short phase, so only whole steps take one.
  const auto timed = [&](void (Trainer::*phase)()) {
    const Stopwatch watch;
    (trainer.*phase)();
    if (phase == &Trainer::step) processor.while_busy();
    training.engine->wait();
    return watch.seconds();
  };
  // The first pass chooses algorithms and touches the memory.
  trainer.forward();
  trainer.backward();
  const double first_loss = trainer.loss();
  // The first second lets clock and power settle.
  Measurement measurement = processor.measure(
      by_mode<Sampling>(job.settings.mode, {0.2, 0.01, 0.5, 0.02}, {1, 0.1, 3, 0.01}, {5, 0.5, 15, 0.005}),
      [&] { return Timed{timed(&Trainer::step), static_cast<double>(training.batch)}; });
  const double forward = timed(&Trainer::forward);
  const double backward = timed(&Trainer::backward);
  const double update = timed(&Trainer::update);
  const double last_loss = trainer.loss();
  measurement.verify(last_loss < first_loss,
                     fmt::format("the loss on a fixed batch went from {:.4g} to {:.4g}", first_loss, last_loss));
  const double rate = reports::median(measurement.samples);
  measurement.params["batch"] = int64_t{training.batch};
  measurement.details.insert({{"parameters", static_cast<int64_t>(trainer.network().parameters())},
                              {"layout", training.engine->has_channels_first() ? "NCHW" : "NHWC"},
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

Training::Training(const Processor& processor, const std::string& model, const std::string& precision, int wanted_batch)
    : engine(processor.make_engine(precision)) {
  const auto bytes_at = [&, width = engine->width()](int items) {
    const Network network = resnet(model, items);
    return Trainer::bytes_for(network, width) + processor.overhead_bytes(network);
  };
  const size_t each = bytes_at(2) - bytes_at(1);
  const size_t fixed = bytes_at(1) - each;
  // cuDNN takes no tensor of 2^31 values.
  const size_t most = ((size_t{1} << 31U) - 1) / resnet(model, 1).largest_tensor();
  largest_batch = static_cast<int>(std::min((std::max(processor.free_bytes(), fixed) - fixed) / each, most));
  while (!trainer) {
    batch = std::min(wanted_batch, largest_batch);
    if (batch < 1) throw kernels::Unavailable("not enough free memory for a batch of one");
    try {
      trainer = std::make_unique<Trainer>(resnet(model, batch), *engine);
    } catch (const kernels::Unavailable&) {
      // Memory that counts as free may be in pieces.
      largest_batch = batch * 7 / 8;
      engine.reset();
      engine = processor.make_engine(precision);
    }
  }
  bytes = bytes_at(batch);
}

void run_training(const Job& job, const Processor& processor) {
  const Settings& settings = job.settings;
  const TrainingOptions options = training_options(settings);
  std::vector<std::string> models = options.models;
  if (models.empty()) models = {"resnet50"};
  if (options.models.empty() && !settings.brief && settings.mode != Mode::quick) models.emplace_back("resnet152");
  std::vector<Case> cases;
  for (const std::string& model : models) {
    for (const std::string& precision : options.precisions.empty() ? processor.precisions : options.precisions) {
      cases.push_back(
          {{{"model", model}, {"precision", precision}, {"batch", int64_t{options.batch.value_or(processor.batch)}}},
           [&, precision] { return measure_training(job, processor, model, precision); }});
    }
  }
  run_cases(job, cases);
}

}  // namespace bench::train
