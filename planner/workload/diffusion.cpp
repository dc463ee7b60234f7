#include "planner/workload/diffusion.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/workload/fitted.h"
#include "planner/workload/same_digits.h"

namespace planner {
namespace {

/// The sizes of the weights. `denoiser` is that of one, if the model has several.
struct ComponentBytes {
  double denoiser = 0;
  double text_encoders = 0;
  double vae = 0;
};

ComponentBytes component_bytes(const Workload& workload) {
  const DiffusionModel& model = *workload.architecture.diffusion;
  const double bytes_per_weight = workload.weight_bits().body / 8;
  return {.denoiser = model.denoiser_b * 1e9 * bytes_per_weight,
          .text_encoders = model.text_encoder_b * 1e9 * bytes_per_weight,
          .vae = constants().vae_parameters * workload.bytes_per_value()};
}

double pixels_per_frame(const Picture& picture) { return static_cast<double>(picture.width) * picture.height; }

double tokens_at(const DenoiserLevel& level, const Workload& workload) {
  const DiffusionModel& model = *workload.architecture.diffusion;
  const Picture& picture = workload.picture;
  const double per_frame = std::ceil(picture.width / level.pixels) * std::ceil(picture.height / level.pixels);
  const double tokens = per_frame * std::ceil(picture.frames / model.frames_per_token);
  return model.joint_attention ? tokens + model.text_tokens : tokens;
}

/// The work of one denoising step for a whole batch.
struct DenoiserWork {
  double matmul_flop = 0;
  double attention_flop = 0;
  /// The values that all blocks put out, and the most that one does.
  double values = 0;
  double largest_values = 0;
};

DenoiserWork denoiser_work(const Workload& workload) {
  const DiffusionModel& model = *workload.architecture.diffusion;
  const double sequences = workload.batch * model.passes;
  DenoiserWork work;
  for (const DenoiserLevel& level : model.levels) {
    const double tokens = tokens_at(level, workload);
    const double values = sequences * tokens * level.width;
    work.matmul_flop += sequences * tokens * 2 * level.weights_m * 1e6;
    if (!model.linear_attention) work.attention_flop += 4 * level.blocks * values * tokens;
    work.values += level.blocks * values;
    work.largest_values = std::max(work.largest_values, values);
  }
  return work;
}

StepTimes denoising_step(const Workload& workload, const CardRates& card) {
  const Fitted& fit = fitted();
  const DenoiserWork work = denoiser_work(workload);
  const bool is_u_net = workload.architecture.diffusion->levels.size() > 1;
  const double attention_rate = workload.is_32_bit() ? card.gemm(workload.precision) : card.half;
  // The softmax runs on the ordinary cores, which newer tensor cores have outgrown.
  const double attention_s_per_flop =
      fit.denoise_attention / attention_rate + 1 / (fit.denoise_attention_flop_per_cycle * card.cycles);
  const double matmul_factor = is_u_net ? fit.u_net_compute : fit.denoise_compute;

  const double traffic = is_u_net ? fit.u_net_traffic : fit.denoise_traffic;
  double bytes = work.values * workload.bytes_per_value() * traffic + component_bytes(workload).denoiser;
  if (is_quantised(workload.precision)) bytes += workload.architecture.diffusion->denoiser_b * 1e9 * fit.unpack_bytes;

  StepTimes step{.compute = work.matmul_flop * matmul_factor / card.gemm(workload.precision) +
                            work.attention_flop * attention_s_per_flop,
                 .memory = bytes * smooth_max(1 / card.memory, 1 / (fit.denoise_bytes_per_cycle * card.cycles))};
  // The host queues kernels while the card runs earlier ones.
  const double launches = fit.denoise_step_s + workload.architecture.layers * fit.denoise_block_s;
  step.overhead = smooth_max(launches, step.seconds()) - step.seconds();
  return step;
}

/// The VAE decodes a clip a few frames at a time, and keeps the finished frames in fp32.
double decoding_bytes(const Workload& workload) {
  constexpr double kBytesPerFinishedPixel = 12;
  const DiffusionModel& model = *workload.architecture.diffusion;
  const double frames = workload.picture.frames;
  const double bytes_per_pixel = model.makes_video() ? fitted().video_vae_bytes : fitted().image_vae_bytes;
  const double working = std::min(frames, model.decoded_frames) * bytes_per_pixel * workload.bytes_per_value() / 2;
  return workload.batch * pixels_per_frame(workload.picture) * (working + frames * kBytesPerFinishedPixel);
}

}  // namespace

StepTimes diffusion_step(const Workload& workload, const GpuGroup& cards) {
  const DiffusionModel& model = *workload.architecture.diffusion;
  const Picture& picture = workload.picture;
  StepTimes batch{.items = static_cast<double>(workload.batch) * cards.count};
  batch.add(denoising_step(workload, cards.rates), picture.steps);

  const double text_flop = model.passes * model.text_tokens * 2 * model.text_encoder_b * 1e9;
  const double vae_flop = pixels_per_frame(picture) * picture.frames * fitted().vae_flop_per_pixel;
  batch.compute += workload.batch * (text_flop + vae_flop) / cards.rates.half;
  // diffusers copies each component to the card and back for every batch.
  if (workload.offload) batch.communication = 2 * diffusion_weight_bytes(workload) / cards.link.copy_rate();
  return batch;
}

MemoryFootprint diffusion_footprint(const Workload& workload) {
  const double denoising =
      denoiser_work(workload).largest_values * constants().denoiser_values * workload.bytes_per_value();
  const double decoding = decoding_bytes(workload);
  const double weights = diffusion_weight_bytes(workload);
  if (!workload.offload) return {.weights = weights, .activations = std::max(denoising, decoding)};

  const ComponentBytes bytes = component_bytes(workload);
  const std::array<MemoryFootprint, 3> phases{{{.weights = bytes.text_encoders},
                                               {.weights = bytes.denoiser, .activations = denoising},
                                               {.weights = bytes.vae, .activations = decoding}}};
  MemoryFootprint peak = std::ranges::max(phases, {}, &MemoryFootprint::total);
  peak.host_model = weights;
  return peak;
}

double diffusion_weight_bytes(const Workload& workload) {
  const ComponentBytes bytes = component_bytes(workload);
  return bytes.denoiser * workload.architecture.diffusion->denoisers + bytes.text_encoders + bytes.vae;
}

}  // namespace planner
