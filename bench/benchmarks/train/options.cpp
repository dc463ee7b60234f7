#include "bench/benchmarks/train/options.h"

#include "reports/support/units.h"

namespace bench {

std::vector<reports::Flag> training_flags() {
  return {{"--model", "LIST", "resnet50 or resnet152", true},
          {"--precision", "LIST", "fp32, tf32, fp16 or bf16; the last two are mixed precision", true},
          {"--batch", "N", "Images in a step (default: 64; 16 for training on the CPU)"}};
}

TrainingOptions training_options(const Settings& settings) {
  const reports::Arguments& arguments = settings.arguments;
  const std::vector<std::string> models{"resnet50", "resnet152"};
  TrainingOptions options;
  for (std::string model : arguments.items("--model")) {
    std::erase_if(model, [](char c) { return c == '-' || c == '_' || c == ' '; });
    options.models.push_back(models.at(reports::parse_choice(model, "--model", models)));
  }
  options.precisions = arguments.items("--precision");
  for (const std::string& precision : options.precisions)
    reports::parse_choice(precision, "--precision", {"fp32", "tf32", "fp16", "bf16"});
  if (const auto text = arguments.get("--batch")) options.batch = reports::parse_count(*text, "--batch", 1, 1 << 20);
  return options;
}

std::optional<double> cudnn_silence_limit(const WorkerState& state) {
  if (state.device_has_hung) return by_mode(state.mode, 4, 20, 60);
  return by_mode(state.mode, 15, 120, 120);
}

}  // namespace bench
