#include <algorithm>

#include "bench/benchmarks/pipeline/options.h"
#include "bench/benchmarks/pipeline/run_pipeline.h"
#include "bench/benchmarks/train/gpu_device.h"
#include "bench/cuda/card.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;

class GpuConsumer : public pipeline::Consumer {
 public:
  GpuConsumer(Card& card, const Settings& settings)
      : card_(card), batch_(pipeline::batch_of(settings)), arrived_(pipeline::batch_bytes(batch_)) {
    if (pipeline_options(settings).step_seconds) return;
    const TrainingOptions options = training_options(settings);
    const std::string precision = options.precisions.empty() ? "fp16" : options.precisions.front();
    const std::string model = options.models.empty() ? "resnet50" : options.models.front();
    training_.emplace(cudnn_device(card, settings, Layout::channels_last), model, precision, batch_);
    if (training_->batch < batch_)
      throw kernels::Unavailable("a batch of " + std::to_string(training_->batch) +
                                 " is the largest that fits: give it as --batch");
    training_->trainer->forward();
    training_->trainer->backward();
    card_.stream().wait();
    params_ = {{"model", model}, {"precision", precision}};
  }

  reports::Params step_params() const override { return params_; }

  std::span<std::byte> pin(size_t bytes) override { return pinned_.emplace_back(bytes).bytes(); }

  void copy(std::span<const std::byte> batch) override {
    copies_.upload(arrived_.data(), batch);
    copies_.wait();
  }

  bool has_received(std::span<const std::byte> batch) override {
    std::vector<std::byte> back(batch.size());
    copies_.download(back, arrived_.data());
    copies_.wait();
    return std::ranges::equal(back, batch);
  }

  void start_step() override {
    // The next copy may overwrite the batch once the step has taken it.
    training_->trainer->take_images(arrived_.data());
    card_.stream().record(taken_);
    copies_.wait_for_event(taken_);
    training_->trainer->step();
  }

  void finish_step() override { card_.stream().wait(); }

 private:
  Card& card_;
  int batch_;
  DeviceBuffer arrived_;
  Stream copies_;
  Event taken_;
  std::vector<PinnedBuffer> pinned_;
  reports::Params params_;
  std::optional<train::TrainingSession> training_;
};

}  // namespace

void pipeline_on_gpu(const Job& job) {
  Card card(job);
  GpuConsumer consumer(card, job.settings);
  pipeline::run_pipeline(job, &consumer);
}

}  // namespace bench::gpu
