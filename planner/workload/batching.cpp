#include "planner/workload/batching.h"

#include <algorithm>
#include <cmath>

#include "planner/workload/fitted.h"
#include "planner/workload/replica.h"
#include "planner/workload/same_digits.h"

namespace planner {
namespace {

/// What a prompt costs in a batch that is running.
struct PromptCost {
  /// The steps that it takes part in.
  StepTimes own;
  /// How much longer it makes them for each other user.
  StepTimes added;
};

/// One replica of the model with its users, on any engine.
class Server {
 public:
  Server(const Workload& workload, const GpuGroup& cards)
      : workload_(workload),
        cards_(cards),
        users_(users_per_replica(workload, cards.parallel, cards.count)),
        running_(cards.running_users.value_or(users_)),
        batch_(running_) {
    if (cards.placement != nullptr) return;
    replica_.emplace(workload, cards);
    batch_ = std::max(running_ / replica_->concurrent_batches(), 1.0);
  }

  /// The requests that share a step.
  double batch() const { return batch_; }
  double running_share() const { return running_ / users_; }

  StepTimes decode() const {
    if (replica_) return replica_->decode(batch_, workload_.mean_depth());
    return llama_cpp_decode(workload_, cards_, batch_, workload_.mean_depth());
  }

  /// Every running user's prompt up to position `last`, with nothing else to do.
  StepTimes prefill_all(double last) const {
    const Prompt prompt = prompts(running_, last);
    if (!replica_) return llama_cpp_prefill(workload_, cards_, prompt);
    return pipelined(replica_->prefill(prompt), prompt);
  }

  PromptCost prompt_cost(double last, const StepTimes& decoding) const {
    const Prompt prompt = prompts(1, last);
    if (!replica_) return llama_cpp_prompt_cost(prompt);
    const StepTimes mixed = replica_->prefill(prompt, batch_ - 1, workload_.mean_depth());
    // The weights are read for the running users anyway, so the prompt adds mostly arithmetic.
    const double chunks = replica_->chunks_of(prompt);
    const double communication = std::max(mixed.communication - chunks * decoding.communication, 0.0);
    const double rest = std::max(mixed.seconds() - chunks * decoding.seconds() - communication, 0.0);
    return {pipelined(mixed, prompt), {.compute = rest, .communication = communication}};
  }

 private:
  Prompt prompts(double users, double last) const { return {users, static_cast<double>(workload_.depth), last}; }

  /// The chunks of a prompt follow each other through the stages of a pipeline.
  StepTimes pipelined(const StepTimes& serial, const Prompt& prompt) const {
    const double chunks = replica_->chunks_of(prompt);
    StepTimes step;
    step.add(serial, (1 + (chunks - 1) / replica_->concurrent_batches()) / chunks);
    return step;
  }

  PromptCost llama_cpp_prompt_cost(const Prompt& prompt) const {
    PromptCost cost{llama_cpp_prefill(workload_, cards_, prompt)};
    if (batch_ > 1) cost.added.add(prefill_all(prompt.last), 1 / batch_);
    return cost;
  }

  const Workload& workload_;
  const GpuGroup& cards_;
  double users_;
  double running_;
  double batch_;
  /// Empty for llama.cpp.
  std::optional<Replica> replica_;
};

double prompt_end(const Workload& workload) { return workload.depth + workload.prompt; }
double output_tokens(const Workload& workload) { return workload.context - prompt_end(workload); }

/// During one response, every other user of the batch sends one prompt.
StepTimes with_other_prompts(StepTimes decoding, const PromptCost& prompt, const Server& server,
                             const Workload& workload) {
  if (workload.prompt > 0) decoding.add(prompt.added, (server.batch() - 1) / output_tokens(workload));
  return decoding;
}

/// A request waits for the step that is running, and for the prompts that arrived just before it. Requests of like
/// length stay bunched, so there are more of those with more users.
StepTimes first_token_of(const PromptCost& prompt, const StepTimes& decoding, const Server& server,
                         const Workload& workload) {
  const Fitted& fit = fitted();
  StepTimes time = prompt.own;
  const double others = server.batch() - 1;
  time.add(decoding, fit.steps_waited * others / server.batch());
  time.add(prompt.added, fit.prompts_waited * rounded_pow(others, fit.bunching_exponent));
  if (workload.stack != SoftwareStack::vllm) return time;
  // A prompt runs without a CUDA graph, so even a short one waits for the host to launch its kernels.
  const double launches = workload.architecture.layers * fit.first_token_layer_s;
  time.overhead += fit.request_s + std::max(launches - prompt.own.seconds(), 0.0);
  return time;
}

}  // namespace

StepTimes serving_step(const Workload& workload, const GpuGroup& cards) {
  const Server server(workload, cards);
  if (workload.task == Task::prefill) {
    StepTimes step = server.prefill_all(workload.context);
    step.items = static_cast<double>(workload.users) * (workload.context - workload.depth);
    return step;
  }
  StepTimes step = server.decode();
  if (workload.prompt > 0) {
    const PromptCost prompt = server.prompt_cost(prompt_end(workload), step);
    step = with_other_prompts(step, prompt, server, workload);
    step.add(prompt.own, 1 / output_tokens(workload));
  }
  step.items = workload.users * server.running_share();
  return step;
}

RequestTimes request_times(const Workload& workload, const GpuGroup& cards) {
  const Server server(workload, cards);
  const double last = workload.prompt > 0 ? prompt_end(workload) : workload.context;
  RequestTimes times{.prompt_tokens = last - workload.depth,
                     .running_users = workload.users * server.running_share(),
                     .all_prompts = server.prefill_all(last)};
  if (workload.task == Task::prefill) {
    times.first_token = times.all_prompts;
    return times;
  }
  const StepTimes decoding = server.decode();
  const PromptCost prompt = server.prompt_cost(last, decoding);
  times.first_token = first_token_of(prompt, decoding, server, workload);
  times.output_token = with_other_prompts(decoding, prompt, server, workload);
  // By Little's law, the time in the queue is to the time of running as the waiting users are to the running ones.
  const double waiting_per_running = 1 / server.running_share() - 1;
  times.queue.add(times.output_token, output_tokens(workload) * waiting_per_running);
  if (workload.prompt > 0) times.queue.add(prompt.own, waiting_per_running);
  return times;
}

}  // namespace planner
