#include "bench/benchmarks/train/checks.h"

#include <fmt/core.h>

#include <cmath>

#include "bench/benchmarks/train/host_engine.h"
#include "bench/benchmarks/train/trainer.h"

namespace bench::train {
namespace {

/// The L2 norm of a range of the values.
double l2_norm(const std::vector<float>& values, size_t first, size_t end) {
  double sum = 0;
  for (size_t i = first; i < end; ++i) sum += static_cast<double>(values[i]) * values[i];
  return std::sqrt(sum);
}

struct StepResult {
  double loss = 0;
  std::vector<float> gradients;
  /// How much one SGD step lowers the loss.
  double gain = 0;
};

StepResult first_step(Trainer& trainer) {
  // An engine may spend its first pass on timing algorithms.
  for (int pass = 0; pass < 2; ++pass) {
    trainer.forward();
    trainer.backward();
  }
  StepResult result{trainer.loss(), trainer.gradients()};
  trainer.update();
  trainer.forward();
  result.gain = result.loss - trainer.loss();
  return result;
}

}  // namespace

std::string check_finite_differences(Engine& engine) {
  // Far above the rounding of the loss, and so short that few ReLUs switch on the way.
  constexpr double kLossChange = 1e-4;
  constexpr double kTolerance = 0.1;
  Trainer trainer(small_resnet(), engine);
  trainer.forward();
  trainer.backward();
  const std::vector<float> gradients = trainer.gradients();
  const std::vector<size_t> starts = trainer.tensor_starts();
  for (size_t tensor = 0; tensor + 1 < starts.size(); ++tensor) {
    const double length = l2_norm(gradients, starts[tensor], starts[tensor + 1]);
    const auto loss_after = [&](double steps) {
      std::vector<float> change(gradients.size());
      for (size_t i = starts[tensor]; i < starts[tensor + 1]; ++i)
        change[i] = static_cast<float>(steps * kLossChange * gradients[i] / length / length);
      trainer.add_to_parameters(change);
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
  const StepResult expected = first_step(reference);
  StepResult found = first_step(trainer);
  if (!(std::abs(found.loss / expected.loss - 1) < tolerance / 10))
    return fmt::format("the small network's loss is {:.5g}, where {:.5g} is right", found.loss, expected.loss);
  for (size_t i = 0; i < found.gradients.size(); ++i) found.gradients[i] -= expected.gradients[i];
  const std::vector<size_t> starts = trainer.tensor_starts();
  for (size_t tensor = 0; tensor + 1 < starts.size(); ++tensor) {
    const double error = l2_norm(found.gradients, starts[tensor], starts[tensor + 1]) /
                         l2_norm(expected.gradients, starts[tensor], starts[tensor + 1]);
    if (!(error < tolerance))
      return fmt::format("the small network's gradient of tensor {} is off by {:.2g} of its norm", tensor, error);
  }
  if (std::abs(found.gain / expected.gain - 1) < tolerance) return "";
  return fmt::format("an update lowers the small network's loss by {:.3g}, where {:.3g} is right", found.gain,
                     expected.gain);
}

}  // namespace bench::train
