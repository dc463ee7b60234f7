#pragma once

#include <vector>

namespace planner {

/// A part of a denoiser that works at one resolution. A U-Net has several, and a transformer one.
struct DenoiserLevel {
  /// The side of the square of pixels that one token covers.
  double pixels = 16;
  /// Layers with self-attention.
  double blocks = 0;
  double width = 0;
  /// The millions of weights that each token is multiplied by.
  double weights_m = 0;
};

/// The size of an image or a clip, and the steps that make it.
struct Picture {
  int width = 0;
  int height = 0;
  int frames = 1;
  int steps = 0;
};

/// A model that makes images or video: text encoders, a denoiser that runs once or twice in each step, and a VAE.
struct DiffusionModel {
  double denoiser_b = 0;
  double text_encoder_b = 0;
  /// Some models have one denoiser for the early steps and another for the late ones.
  int denoisers = 1;
  std::vector<DenoiserLevel> levels;
  /// Two with classifier-free guidance.
  double passes = 1;
  double text_tokens = 0;
  /// The text's tokens go through the denoiser beside the picture's.
  bool joint_attention = false;
  bool linear_attention = false;
  double frames_per_token = 1;
  double decoded_frames = 1;
  Picture usual;

  bool makes_video() const { return usual.frames > 1; }
};

}  // namespace planner
