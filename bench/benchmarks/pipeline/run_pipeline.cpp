#include "bench/benchmarks/pipeline/run_pipeline.h"

#include <algorithm>
#include <deque>

#include "bench/benchmarks/disk/read_proof.h"
#include "bench/benchmarks/pipeline/loader.h"
#include "bench/benchmarks/pipeline/options.h"
#include "bench/system/limits.h"
#include "bench/system/stopwatch.h"
#include "bench/system/topology.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "kernels/common/host_buffer.h"

namespace bench::pipeline {
namespace {

constexpr size_t kPrefetchSlots = 3;
// An estimate of a current card on ResNet-50, for a machine without one.
constexpr double kStandInItemsPerSecond = 1000;
// Below this share of the time, the GPU counts as waiting for nothing.
constexpr double kSlightWait = 0.03;

struct Way {
  bool prefetched = true;
  bool pinned = true;
  bool preprocessed = false;
  int workers = 1;
  /// The loader alone, with no copy and no step.
  bool alone = false;
};

class Pipeline {
 public:
  Pipeline(const Job& job, Consumer* consumer)
      : job_(job),
        consumer_(consumer),
        batch_(batch_of(job.settings)),
        data_(job),
        step_params_(consumer != nullptr ? consumer->step_params() : reports::Params()) {
    if (3 * kPrefetchSlots * batch_bytes(batch_) > static_cast<size_t>(available_memory()))
      throw kernels::Unavailable("not enough free memory for batches of this size");
    if (step_params_.empty()) {
      pause_s_ = pipeline_options(job.settings).step_seconds.value_or(batch_ / kStandInItemsPerSecond);
      step_params_["step_ms"] = rounded(1e3 * *pause_s_);
    }
  }

  NamedCase case_of(const Way& way) {
    reports::Params params{{"preprocessing", way.preprocessed ? "beforehand" : "on_the_fly"},
                           {"workers", int64_t{way.workers}},
                           {"batch", int64_t{batch_}},
                           {"images", pipeline_options(job_.settings).images ? "own" : "generated"}};
    if (pipeline_options(job_.settings).cached) params["cached"] = true;
    if (!way.alone) {
      params["method"] = way.prefetched ? "prefetched" : "blocking";
      params.insert(step_params_.begin(), step_params_.end());
      if (consumer_ != nullptr) params["host_memory"] = way.pinned ? "pinned" : "pageable";
    }
    return {{.benchmark = way.alone ? "loader" : "pipeline",
             .device = way.alone ? "cpu" : job_.targets.front().id,
             .params = params,
             .unit = "items/s"},
            [this, way] { return measure_way(way); }};
  }

 private:
  struct Spent {
    double loading = 0;
    double copying = 0;
  };

  std::vector<std::span<std::byte>> slots_for(const Way& way) {
    const bool pinned = way.pinned && !way.alone && consumer_ != nullptr;
    auto& slots = pinned ? pinned_ : pageable_;
    while (slots.size() < kPrefetchSlots)
      slots.push_back(pinned ? consumer_->pin(batch_bytes(batch_))
                             : buffers_.emplace_back(batch_bytes(batch_)).bytes());
    return {slots.begin(), way.prefetched ? slots.end() : slots.begin() + 1};
  }

  /// Runs a step, and `meanwhile` while the GPU is at it.
  template <class Meanwhile>
  void step(Meanwhile meanwhile) {
    const Stopwatch watch;
    if (!pause_s_) consumer_->start_step();
    meanwhile();
    if (!pause_s_) return consumer_->finish_step();
    for (double left = 0; (left = *pause_s_ - watch.seconds()) > 1e-5; heartbeat()) sleep_seconds(std::min(left, 0.5));
  }

  /// With a batch on the card, so that its values are real.
  double seconds_of_step() {
    if (pause_s_ || step_s_) return pause_s_.value_or(step_s_.value_or(0));
    const Measurement alone = measure(sampling_for(job_.settings.mode, 4), [this] {
      const Stopwatch watch;
      step([] {});
      return Timed{watch.seconds(), 1};
    });
    return step_s_.emplace(1 / reports::median(alone.samples));
  }

  Measurement measure_way(const Way& way) {
    require_threads(static_cast<size_t>(way.workers));
    Loader loader(data_, way.preprocessed, way.workers, slots_for(way));
    const bool copies = consumer_ != nullptr && !way.alone;
    std::span<const std::byte> batch;
    Spent spent;
    const auto fetch = [&] {
      Stopwatch watch;
      batch = loader.next();
      spent.loading += watch.lap();
      if (copies) consumer_->copy(batch);
      spent.copying += watch.lap();
    };
    const DeviceReadMeter meter(data_.accounting());
    fetch();
    const double step_s = way.alone ? 0 : seconds_of_step();
    // Batches that were loaded meanwhile would flatter a slow loader.
    for (size_t i = 0; way.prefetched && i < kPrefetchSlots; ++i) fetch();
    spent = {};
    Measurement measurement = measure(sampling_for(job_.settings.mode, 3), [&] {
      const Stopwatch watch;
      if (way.alone || !way.prefetched) fetch();
      if (!way.alone)
        step([&] {
          if (way.prefetched) fetch();
        });
      return Timed{watch.seconds(), static_cast<double>(batch_)};
    });
    const Effort effort = loader.effort();
    measurement.verify(loader.is_last_right(), "a batch does not hold its images");
    if (copies) measurement.verify(consumer_->holds(batch), "a batch changed on its way to the card");
    measurement.details = {{"core_s_per_item", rounded(effort.cpu_s / effort.images)},
                           {"bytes_per_item", rounded(effort.bytes / effort.images)},
                           {"files", static_cast<int64_t>(data_.images())},
                           {"broken_files", int64_t{data_.broken_files()}}};
    meter.record(effort.bytes, measurement);
    if (!way.alone) explain_wait(step_s, spent, effort, measurement);
    return measurement;
  }

  void explain_wait(double step_s, const Spent& spent, const Effort& effort, Measurement& measurement) const {
    const double fed_rate = batch_ / step_s;
    const double wait = std::max(0.0, 1 - reports::median(measurement.samples) / fed_rate);
    // The wait is shared out by where the time went: loading or copying, and within loading, reading or computing.
    const double copy = wait * spent.copying / (spent.loading + spent.copying);
    const double disk = (wait - copy) * effort.read_s / (effort.read_s + effort.cpu_s);
    const double cpu = wait - copy - disk;
    const char* cause = wait < kSlightWait           ? "nothing"
                        : copy > std::max(disk, cpu) ? "copy"
                        : disk > cpu                 ? "disk"
                                                     : "cpu";
    measurement.details.insert({{"step_s", rounded(step_s)},
                                {"wait_share", rounded(wait)},
                                {"waits_for", cause},
                                {"disk_wait_share", rounded(disk)},
                                {"cpu_wait_share", rounded(cpu)},
                                {"copy_wait_share", rounded(copy)},
                                {"cores_needed", rounded(fed_rate * effort.cpu_s / effort.images)},
                                {"disk_rate_needed", rounded(fed_rate * effort.bytes / effort.images)}});
  }

  const Job& job_;
  Consumer* consumer_;
  int batch_;
  DataSet data_;
  reports::Params step_params_;
  std::optional<double> pause_s_, step_s_;
  std::deque<kernels::HostBuffer> buffers_;
  std::vector<std::span<std::byte>> pinned_, pageable_;
};

}  // namespace

void run_pipeline(const Job& job, Consumer* consumer) {
  std::vector<int> counts = pipeline_options(job.settings).workers;
  const auto cores = static_cast<int>(Topology().usable_cores().size());
  if (counts.empty()) {
    for (int count = 1; count < cores; count *= job.settings.mode == Mode::quick ? 8 : 2) counts.push_back(count);
    counts.push_back(cores);
  }
  Pipeline pipeline(job, consumer);
  const int most = std::ranges::max(counts);
  std::vector<NamedCase> cases;
  for (const bool preprocessed : {false, true}) {
    for (const int workers : preprocessed ? std::vector{most} : counts) {
      cases.push_back(pipeline.case_of({true, true, preprocessed, workers, true}));
      cases.push_back(pipeline.case_of({true, true, preprocessed, workers}));
    }
    cases.push_back(pipeline.case_of({false, true, preprocessed, most}));
    for (const bool prefetched : {true, false}) {
      if (consumer != nullptr) cases.push_back(pipeline.case_of({prefetched, false, preprocessed, most}));
    }
  }
  run_cases(cases);
}

void run_on_cpu(const Job& job) { run_pipeline(job, nullptr); }

}  // namespace bench::pipeline
