// A data-parallel training step: a GEMM for each layer of the backward pass, and an all-reduce of its gradients.

#include "bench/cluster/benchmarks.h"
#include "bench/cluster/watchdog.h"
#include "bench/worker/worker.h"

namespace bench::cluster {
namespace {

using kernels::Collective;

constexpr size_t kLayers = 24;
// Each layer has a bias and a norm of this many floats, and a weight matrix that takes the rest.
constexpr size_t kSmallTensor = 256;
constexpr size_t kChunks = 8;
// In floats. NCCL takes a slower path for buffers that are not aligned.
constexpr size_t kAlignment = 128;

/// When the gradients are all-reduced, and in which pieces.
enum class Method {
  /// Tensor by tensor, after the backward pass.
  blocking,
  /// Not at all, which gives the compute time alone.
  none,
  /// Tensor by tensor, during the backward pass.
  overlapped,
  /// In buckets of several layers during the backward pass, as in PyTorch's DDP.
  bucketed,
  /// After the backward pass, in chunks that overlap with each other.
  pipelined
};
std::vector<std::string> names_of(Method /*tag*/) {
  return {"blocking", "none", "overlapped", "bucketed", "pipelined"};
}

struct Strategy {
  Method method = Method::blocking;
  size_t bucket_floats = 0;
};

class Step {
 public:
  explicit Step(const Context& context)
      : backend_(context.backend),
        ranks_(static_cast<size_t>(context.world.size)),
        layer_floats_(backend_.capacity() / kLayers / kAlignment * kAlignment) {}

  size_t floats() const { return layer_floats_ * kLayers; }

  void run(const Strategy& strategy) const {
    run_backward_pass(strategy);
    if (strategy.method == Method::blocking) allreduce_each_tensor();
    if (strategy.method == Method::pipelined) allreduce_in_chunks();
    backend_.wait();
  }

  /// The problem, or "".
  std::string check(const Strategy& strategy) const {
    const bool gradients_correct =
        strategy.method == Method::none ||
        kernels::matches_output(backend_.output(floats()), {Collective::allreduce, floats(), ranks_}, 0);
    std::string gemm_problem = backend_.check_gemm();
    if (!gradients_correct) return "its gradients were summed wrongly";
    return gemm_problem;
  }

  /// Blocking comes first, because it is the baseline for the others.
  std::vector<Strategy> strategies(Mode mode) const {
    std::vector<size_t> layers_per_bucket{1, 2, 3, 6, 12, 24};
    if (mode == Mode::quick) layers_per_bucket = {1, 3, 12};
    std::vector<Strategy> all{{Method::blocking}, {Method::none}, {Method::overlapped}};
    for (const size_t layers : layers_per_bucket) all.push_back({Method::bucketed, layers * layer_floats_});
    all.push_back({Method::pipelined});
    return all;
  }

 private:
  void run_backward_pass(const Strategy& strategy) const {
    size_t sent = 0;
    for (size_t layer = 0; layer < kLayers; ++layer) {
      backend_.run_gemm();
      if (strategy.method == Method::overlapped)
        each_tensor(layer, [this](size_t first, size_t count) { backend_.start_allreduce(first, count); });
      const size_t ready = (layer + 1) * layer_floats_;
      const bool bucket_is_full = ready - sent >= strategy.bucket_floats || ready == floats();
      // The gradients are contiguous, so a bucket needs no copy.
      if (strategy.method == Method::bucketed && bucket_is_full) {
        backend_.start_allreduce(sent, ready - sent);
        sent = ready;
      }
    }
  }

  void allreduce_each_tensor() const {
    const auto allreduce = [this](size_t first, size_t count) {
      backend_.run_collective({Collective::allreduce, count, ranks_}, first);
    };
    for (size_t layer = 0; layer < kLayers; ++layer) each_tensor(layer, allreduce);
  }

  void allreduce_in_chunks() const {
    for (size_t chunk = 0; chunk < kChunks; ++chunk)
      backend_.start_allreduce(chunk * floats() / kChunks, floats() / kChunks);
  }

  template <class Action>
  void each_tensor(size_t layer, Action action) const {
    const size_t first = layer * layer_floats_;
    action(first, kSmallTensor);
    action(first + kSmallTensor, kSmallTensor);
    action(first + 2 * kSmallTensor, layer_floats_ - 2 * kSmallTensor);
  }

  Backend& backend_;
  size_t ranks_;
  size_t layer_floats_;
};

reports::Result measure_strategy(const Context& context, const Step& step, const Strategy& strategy) {
  begin_benchmark();
  reports::Params params{{"method", reports::name_of(strategy.method)},
                         {"bytes", static_cast<int64_t>(step.floats() * sizeof(float))}};
  reports::Result name = context.make_case("step", std::move(params), "s");
  if (strategy.bucket_floats > 0)
    name.params["bucket_bytes"] = static_cast<int64_t>(strategy.bucket_floats * sizeof(float));
  send({.plan = {name}});
  context.backend.poison_output(step.floats());
  const auto repeat = [&](int repeats) {
    for (int i = 0; i < repeats; ++i) step.run(strategy);
  };
  const std::vector<double> seconds = time_on_all_ranks(repeat, 4 * context.sample_seconds());
  return with_samples(name, seconds, context.world.first_problem(step.check(strategy)));
}

}  // namespace

void measure_step(const Context& context) {
  const Step step(context);
  std::optional<double> baseline_seconds;
  for (const Strategy& strategy : step.strategies(context.mode)) {
    reports::Result result = measure_strategy(context, step, strategy);
    if (strategy.method == Method::blocking) {
      baseline_seconds = result.value;
    } else if (baseline_seconds && result.value) {
      result.details["gain"] = rounded(*baseline_seconds / *result.value - 1);
    }
    result.details["flop"] = kLayers * context.backend.flop_per_gemm();
    send({.result = result});
  }
}

}  // namespace bench::cluster
