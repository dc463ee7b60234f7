#pragma once

#include "planner/workload/model_slice.h"
#include "planner/workload/step.h"

namespace planner {

/// One replica of a language model under vLLM or Transformers. Its cards wait for each other, so all run at the
/// slowest's rates. The workload and the cards must outlive it.
class Replica {
 public:
  Replica(const Workload& workload, const GpuGroup& cards);

  /// One token for each user, with `depth` tokens in each KV cache.
  StepTimes decode(double users, double depth) const { return forward({.users = users, .depth = depth}); }
  /// The steps that take in the prompts, chunk by chunk. Each also decodes a token for `users` others.
  StepTimes prefill(const Prompt& prompt, double users = 0, double depth = 0) const;
  double chunks_of(const Prompt& prompt) const;
  /// vLLM runs several batches at once in the stages of a pipeline, though they do not overlap in full.
  double concurrent_batches() const;

 private:
  /// What one forward pass works on.
  struct Batch {
    double users = 0;
    double depth = 0;
    double prompt_tokens = 0;
    double prompt_attention_flop = 0;

    double tokens() const { return users + prompt_tokens; }
  };

  bool is_vllm() const { return workload_.stack == SoftwareStack::vllm; }
  bool multiplies_mxfp4() const;
  StepTimes forward(const Batch& batch) const;
  StepTimes matmul(double rows, double parameters, double bytes) const;
  StepTimes matmuls(const Batch& batch) const;
  StepTimes attention(const Batch& batch) const;
  double seconds_to_read(double bytes) const;
  double launch_seconds(const Batch& batch, double busy_seconds) const;
  double communication_seconds(double tokens) const;

  const Workload& workload_;
  const ModelArchitecture& model_;
  ModelSlice slice_;
  const GpuGroup& cards_;
  double tensor_ranks_ = 1;
  double pipeline_stages_ = 1;
};

}  // namespace planner
