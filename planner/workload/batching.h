#pragma once

#include "planner/workload/step.h"

// Continuous batching. Each user sends a new request as soon as the last is answered. Every step gives each running
// request one token, and a new request's prompt rides along in the same steps, which makes them longer for everyone.
namespace planner {

/// A prefill, or the mean step of generation with its share of the prompts.
StepTimes serving_step(const Workload& workload, const GpuGroup& cards);

/// Where the time of one request goes.
struct RequestTimes {
  /// The user's prompt, or else one that fills the context.
  double prompt_tokens = 0;
  /// On the whole machine. The other users wait in the queue.
  double running_users = 0;
  /// Waiting for room in the KV cache.
  StepTimes queue;
  /// From then until the first token.
  StepTimes first_token;
  /// For each further token. Zero for a prefill.
  StepTimes output_token;
  /// Taking in the prompts of all running users at once.
  StepTimes all_prompts;
};

RequestTimes request_times(const Workload& workload, const GpuGroup& cards);

}  // namespace planner
