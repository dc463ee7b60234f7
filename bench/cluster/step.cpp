// A data-parallel step: a product for each layer of a backward pass, and the sum of its gradients over all ranks.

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
// In floats. NCCL takes a slower way for arrays that are not aligned.
constexpr size_t kAlignment = 128;

struct Way {
  std::string method;
  size_t bucket_floats = 0;
};

class Step {
 public:
  explicit Step(const Context& context)
      : backend_(context.backend),
        ranks_(static_cast<size_t>(context.world.size)),
        layer_floats_(backend_.capacity() / kLayers / kAlignment * kAlignment) {}

  size_t floats() const { return layer_floats_ * kLayers; }

  void run(const Way& way) const {
    size_t sent = 0;
    for (size_t layer = 0; layer < kLayers; ++layer) {
      backend_.multiply();
      const size_t ready = (layer + 1) * layer_floats_;
      if (way.method == "overlapped")
        each_tensor(layer, [this](size_t first, size_t count) { backend_.start_sum(first, count); });
      // Gradients lie side by side, so a bucket needs no copy.
      if (way.method == "bucketed" && (ready - sent >= way.bucket_floats || ready == floats())) {
        backend_.start_sum(sent, ready - sent);
        sent = ready;
      }
    }
    for (size_t layer = 0; way.method == "blocking" && layer < kLayers; ++layer)
      each_tensor(layer, [this](size_t first, size_t count) {
        backend_.exchange({Collective::allreduce, count, ranks_}, first);
      });
    for (size_t chunk = 0; way.method == "pipelined" && chunk < kChunks; ++chunk)
      backend_.start_sum(chunk * floats() / kChunks, floats() / kChunks);
    backend_.wait();
  }

  /// The problem, or "".
  std::string check(const Way& way) const {
    const bool summed = way.method == "none" ||
                        kernels::holds_output(backend_.output(floats()), {Collective::allreduce, floats(), ranks_}, 0);
    const std::string problem = backend_.check_product();
    return summed ? problem : "its gradients were summed wrongly";
  }

  /// From one layer in a bucket to all of them.
  std::vector<Way> ways(Mode mode) const {
    std::vector<Way> all{{"blocking"}, {"none"}, {"overlapped"}};
    for (const size_t layers :
         mode == Mode::quick ? std::vector<size_t>{1, 3, 12} : std::vector<size_t>{1, 2, 3, 6, 12, 24})
      all.push_back({"bucketed", layers * layer_floats_});
    all.push_back({"pipelined"});
    return all;
  }

 private:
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

}  // namespace

void measure_step(const Context& context) {
  const Step step(context);
  std::optional<double> blocking;
  for (const Way& way : step.ways(context.mode)) {
    begin_benchmark();
    reports::Result name = context.case_named(
        "step", {{"method", way.method}, {"bytes", static_cast<int64_t>(step.floats() * sizeof(float))}}, "s");
    if (way.bucket_floats > 0) name.params["bucket_bytes"] = static_cast<int64_t>(way.bucket_floats * sizeof(float));
    send({.plan = {name}});
    context.backend.poison_output(step.floats());
    const auto repeat = [&](int repeats) {
      for (int i = 0; i < repeats; ++i) step.run(way);
    };
    const std::vector<double> seconds = time_together(repeat, 4 * context.sample_seconds());
    reports::Result result = with_samples(name, seconds, context.world.first_problem(step.check(way)));
    if (way.method == "blocking") blocking = result.value;
    if (way.method != "blocking" && blocking && result.value)
      result.details["gain"] = rounded(*blocking / *result.value - 1);
    result.details["flop"] = kLayers * context.backend.product_flop();
    send({.result = result});
  }
}

}  // namespace bench::cluster
