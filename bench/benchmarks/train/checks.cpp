#include "bench/benchmarks/train/checks.h"

#include <fmt/core.h>

#include <cmath>

#include "bench/benchmarks/train/host_engine.h"
#include "bench/benchmarks/train/trainer.h"

namespace bench::train {
namespace {

double length_of(const std::vector<float>& values, size_t first, size_t end) {
  double sum = 0;
  for (size_t i = first; i < end; ++i) sum += static_cast<double>(values[i]) * values[i];
  return std::sqrt(sum);
}

struct Lesson {
  double loss = 0;
  std::vector<float> gradients;
  /// What one update takes off the loss.
  double gain = 0;
};

Lesson first_step(Trainer& trainer) {
  // An engine may spend its first pass on timing algorithms.
  for (int pass = 0; pass < 2; ++pass) {
    trainer.forward();
    trainer.backward();
  }
  Lesson lesson{trainer.loss(), trainer.gradients()};
  trainer.update();
  trainer.forward();
  lesson.gain = lesson.loss - trainer.loss();
  return lesson;
}

}  // namespace

std::string check_by_differences(Engine& engine) {
  // Far above the rounding of the loss, and so short that few ReLUs switch on the way.
  constexpr double kLossChange = 1e-4;
  constexpr double kTolerance = 0.1;
  Trainer trainer(small_resnet(), engine);
  trainer.forward();
  trainer.backward();
  const std::vector<float> gradients = trainer.gradients();
  const std::vector<size_t> starts = trainer.tensor_starts();
  for (size_t tensor = 0; tensor + 1 < starts.size(); ++tensor) {
    const double length = length_of(gradients, starts[tensor], starts[tensor + 1]);
    const auto loss_after = [&](double steps) {
      std::vector<float> change(gradients.size());
      for (size_t i = starts[tensor]; i < starts[tensor + 1]; ++i)
        change[i] = static_cast<float>(steps * kLossChange * gradients[i] / length / length);
      trainer.nudge(change);
      trainer.forward();
      return trainer.loss();
    };
    const double above = loss_after(1);
    const double share = (above - loss_after(-2)) / (2 * kLossChange);
    loss_after(1);
    if (!(std::abs(share - 1) < kTolerance))
      return fmt::format("the loss changes {:.3g} times as much as the gradient of tensor {} says", share, tensor);
  }
  return "";
}

std::string check_against_reference(Engine& engine, double tolerance) {
  HostEngine plain;
  Trainer reference(small_resnet(), plain);
  Trainer trainer(small_resnet(), engine);
  const Lesson right = first_step(reference);
  Lesson found = first_step(trainer);
  if (!(std::abs(found.loss / right.loss - 1) < tolerance / 10))
    return fmt::format("the small network's loss is {:.5g}, where {:.5g} is right", found.loss, right.loss);
  for (size_t i = 0; i < found.gradients.size(); ++i) found.gradients[i] -= right.gradients[i];
  const std::vector<size_t> starts = trainer.tensor_starts();
  for (size_t tensor = 0; tensor + 1 < starts.size(); ++tensor) {
    const double error = length_of(found.gradients, starts[tensor], starts[tensor + 1]) /
                         length_of(right.gradients, starts[tensor], starts[tensor + 1]);
    if (!(error < tolerance))
      return fmt::format("the small network's gradient of tensor {} is off by {:.2g} of its length", tensor, error);
  }
  if (std::abs(found.gain / right.gain - 1) < tolerance) return "";
  return fmt::format("an update lowers the small network's loss by {:.3g}, where {:.3g} is right", found.gain,
                     right.gain);
}

}  // namespace bench::train
