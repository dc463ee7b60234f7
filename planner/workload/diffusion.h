#pragma once

#include "planner/workload/footprint.h"
#include "planner/workload/step.h"

// Making images and video with a diffusion model.
namespace planner {

/// One batch on each card: encoding the prompt, all denoising steps, and decoding the pixels.
StepTimes diffusion_step(const Workload& workload, const GpuGroup& cards);

/// On each card, without the CUDA context. With `offload`, only the component that is running is in VRAM.
MemoryFootprint diffusion_footprint(const Workload& workload);

/// The denoisers and the text encoders are in the workload's precision, and the VAE is not quantised.
double diffusion_weight_bytes(const Workload& workload);

}  // namespace planner
