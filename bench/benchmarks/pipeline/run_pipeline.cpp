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
// A GPU that waits for less than this fraction of the time has no bottleneck in the pipeline.
constexpr double kNegligibleWait = 0.03;

struct Configuration {
  bool prefetched = true;
  bool pinned = true;
  bool preprocessed = false;
  int workers = 1;
  /// The loader alone, with no copy and no step.
  bool alone = false;
};

/// The fractions of the time that the GPU waits for each stage.
struct WaitShares {
  double total = 0;
  double copy = 0;
  double disk = 0;
  double cpu = 0;

  const char* bottleneck() const {
    if (total < kNegligibleWait) return "nothing";
    if (copy > std::max(disk, cpu)) return "copy";
    if (disk > cpu) return "disk";
    return "cpu";
  }
};

class Pipeline {
 public:
  Pipeline(const Job& job, Consumer* consumer)
      : job_(job), consumer_(consumer), batch_(batch_of(job.settings)), data_(job) {
    if (consumer != nullptr) step_params_ = consumer->step_params();
    if (3 * kPrefetchSlots * batch_bytes(batch_) > static_cast<size_t>(available_memory()))
      throw kernels::Unavailable("not enough free memory for batches of this size");
    if (step_params_.empty()) {
      pause_s_ = pipeline_options(job.settings).step_seconds.value_or(batch_ / kStandInItemsPerSecond);
      step_params_["step_ms"] = rounded(1e3 * *pause_s_);
    }
  }

  NamedCase case_of(const Configuration& config) {
    const auto run = [this, config] { return measure_configuration(config); };
    reports::Params params = loader_params(config);
    if (config.alone) return {{.benchmark = "loader", .device = "cpu", .params = params, .unit = "items/s"}, run};
    params["method"] = config.prefetched ? "prefetched" : "blocking";
    params.insert(step_params_.begin(), step_params_.end());
    if (consumer_ != nullptr) params["host_memory"] = config.pinned ? "pinned" : "pageable";
    return {{.benchmark = "pipeline", .device = job_.targets.front().id, .params = params, .unit = "items/s"}, run};
  }

 private:
  /// Memory for one batch each.
  using Slots = std::vector<std::span<std::byte>>;

  /// Seconds that the main thread has waited for the loader, and has copied.
  struct FetchTimes {
    double loading = 0;
    double copying = 0;
  };

  reports::Params loader_params(const Configuration& config) const {
    const PipelineOptions options = pipeline_options(job_.settings);
    reports::Params params{{"workers", int64_t{config.workers}}, {"batch", int64_t{batch_}}};
    params["preprocessing"] = config.preprocessed ? "beforehand" : "on_the_fly";
    params["images"] = options.images ? "own" : "generated";
    if (options.cached) params["cached"] = true;
    return params;
  }

  bool copies_to_gpu(const Configuration& config) const { return consumer_ != nullptr && !config.alone; }

  /// Both kinds are allocated on first use, and shared by all cases.
  Slots pinned_slots() {
    while (pinned_.size() < kPrefetchSlots) pinned_.push_back(consumer_->pin(batch_bytes(batch_)));
    return pinned_;
  }

  Slots pageable_slots() {
    while (pageable_.size() < kPrefetchSlots) pageable_.push_back(buffers_.emplace_back(batch_bytes(batch_)).bytes());
    return pageable_;
  }

  Slots slots_for(const Configuration& config) {
    Slots slots = config.pinned && copies_to_gpu(config) ? pinned_slots() : pageable_slots();
    if (!config.prefetched) slots.resize(1);
    return slots;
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

  /// The time of a step that never waits for data. Call it with a batch on the card, so that it works on real values.
  double seconds_of_step() {
    if (pause_s_) return *pause_s_;
    if (step_s_) return *step_s_;
    const Measurement alone = measure(sampling_for(job_.settings.mode, 4), [this] {
      const Stopwatch watch;
      step([] {});
      return Timed{watch.seconds(), 1};
    });
    return step_s_.emplace(1 / reports::median(alone.samples));
  }

  Measurement measure_configuration(const Configuration& config) {
    require_threads(static_cast<size_t>(config.workers));
    Loader loader(data_, config.preprocessed, config.workers, slots_for(config));
    const bool copies = copies_to_gpu(config);
    std::span<const std::byte> batch;
    FetchTimes fetch_times;
    const auto fetch = [&] {
      Stopwatch watch;
      batch = loader.next();
      fetch_times.loading += watch.lap();
      if (copies) consumer_->copy(batch);
      fetch_times.copying += watch.lap();
    };
    const DeviceReadMeter meter(data_.accounting());
    fetch();
    const double step_s = config.alone ? 0 : seconds_of_step();
    // Drains the batches that were prefetched meanwhile, which would make a slow loader look fast.
    for (size_t i = 0; config.prefetched && i < kPrefetchSlots; ++i) fetch();
    fetch_times = {};
    Measurement measurement = measure(sampling_for(job_.settings.mode, 3), [&] {
      const Stopwatch watch;
      if (config.alone || !config.prefetched) fetch();
      if (!config.alone)
        step([&] {
          if (config.prefetched) fetch();
        });
      return Timed{watch.seconds(), static_cast<double>(batch_)};
    });
    const LoaderStats stats = loader.stats();
    verify_last_batch(config, loader, batch, measurement);
    measurement.details = {{"core_s_per_item", rounded(stats.cpu_s / stats.images)},
                           {"bytes_per_item", rounded(stats.bytes / stats.images)},
                           {"files", static_cast<int64_t>(data_.images())},
                           {"broken_files", int64_t{data_.broken_files()}}};
    meter.record(stats.bytes, measurement);
    if (!config.alone) explain_wait(step_s, fetch_times, stats, measurement);
    return measurement;
  }

  void verify_last_batch(const Configuration& config, const Loader& loader, std::span<const std::byte> batch,
                         Measurement& measurement) const {
    measurement.verify(loader.last_batch_is_correct(), "a batch does not contain the right images");
    if (copies_to_gpu(config))
      measurement.verify(consumer_->has_received(batch), "a batch changed on its way to the card");
  }

  void explain_wait(double step_s, const FetchTimes& fetch_times, const LoaderStats& stats,
                    Measurement& measurement) const {
    const double fed_rate = batch_ / step_s;
    WaitShares wait{.total = std::max(0.0, 1 - reports::median(measurement.samples) / fed_rate)};
    // The wait is split by where the time went: loading or copying, and within loading, reading or computing.
    wait.copy = wait.total * fetch_times.copying / (fetch_times.loading + fetch_times.copying);
    wait.disk = (wait.total - wait.copy) * stats.read_s / (stats.read_s + stats.cpu_s);
    wait.cpu = wait.total - wait.copy - wait.disk;
    measurement.details.insert({{"step_s", rounded(step_s)},
                                {"wait_share", rounded(wait.total)},
                                {"waits_for", wait.bottleneck()},
                                {"disk_wait_share", rounded(wait.disk)},
                                {"cpu_wait_share", rounded(wait.cpu)},
                                {"copy_wait_share", rounded(wait.copy)},
                                {"cores_needed", rounded(fed_rate * stats.cpu_s / stats.images)},
                                {"disk_rate_needed", rounded(fed_rate * stats.bytes / stats.images)}});
  }

  const Job& job_;
  Consumer* consumer_;
  int batch_;
  DataSet data_;
  reports::Params step_params_;
  std::optional<double> pause_s_, step_s_;
  std::deque<kernels::HostBuffer> buffers_;
  Slots pinned_, pageable_;
};

std::vector<int> worker_counts(const Settings& settings) {
  std::vector<int> counts = pipeline_options(settings).workers;
  if (!counts.empty()) return counts;
  const auto cores = static_cast<int>(Topology().usable_cores().size());
  for (int count = 1; count < cores; count *= by_mode(settings.mode, 8, 2, 2)) counts.push_back(count);
  counts.push_back(cores);
  return counts;
}

/// Only decoding on the fly is swept over the worker counts. Every other variant runs with the most workers.
std::vector<Configuration> configurations(const std::vector<int>& counts, bool has_gpu) {
  const int max_workers = std::ranges::max(counts);
  std::vector<Configuration> all;
  for (const bool preprocessed : {false, true}) {
    const std::vector<int> swept = preprocessed ? std::vector{max_workers} : counts;
    for (const int workers : swept) {
      all.push_back({.preprocessed = preprocessed, .workers = workers, .alone = true});
      all.push_back({.preprocessed = preprocessed, .workers = workers});
    }
    all.push_back({.prefetched = false, .preprocessed = preprocessed, .workers = max_workers});
    if (!has_gpu) continue;
    for (const bool prefetched : {true, false})
      all.push_back({.prefetched = prefetched, .pinned = false, .preprocessed = preprocessed, .workers = max_workers});
  }
  return all;
}

}  // namespace

void run_pipeline(const Job& job, Consumer* consumer) {
  const std::vector<int> counts = worker_counts(job.settings);
  Pipeline pipeline(job, consumer);
  std::vector<NamedCase> cases;
  for (const Configuration& config : configurations(counts, consumer != nullptr))
    cases.push_back(pipeline.case_of(config));
  run_cases(cases);
}

void run_on_cpu(const Job& job) { run_pipeline(job, nullptr); }

}  // namespace bench::pipeline
