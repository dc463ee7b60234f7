#include "bench/runner/schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "bench/leases/policy.h"
#include "bench/system/topology.h"
#include "reports/support/text.h"

namespace bench {
namespace {

using reports::Severity;

// More workers than this would take over 2 GiB of host memory.
constexpr size_t kMaxCardsAtOnce = 4;

std::string resolve(const std::string& word, const std::vector<FoundGpu>& gpus) {
  std::vector<std::string> matches;
  std::vector<std::string> choices;
  for (const FoundGpu& found : gpus) {
    if (leases::names_card(word, found.gpu.id, found.gpu.uuid.value_or("")) ||
        leases::names_card(word, "", found.cuda_id))
      matches.push_back(found.gpu.id);
    choices.push_back(fmt::format("{} ({})", found.gpu.id.substr(3), found.gpu.uuid.value_or("no UUID")));
  }
  if (matches.size() == 1) return matches.front();
  throw reports::InputError(fmt::format("--device: {} matches {}. Give one of: {}.", reports::in_quotes(word),
                                        matches.empty() ? "no GPU" : "several GPUs", reports::join(choices)));
}

void skip(const Request& request, const std::string& device, const std::string& reason, Schedule& schedule) {
  for (const Benchmark& benchmark : request.benchmarks) {
    if (benchmark.on_gpu() && (!benchmark.between_cards() || request.benchmarks.size() == 1)) {
      schedule.skipped.push_back(
          {.benchmark = benchmark.name, .device = device, .status = reports::Status::skipped, .reason = reason});
    }
  }
}

void explain_no_gpus(const Request& request, Schedule& schedule) {
  if (schedule.findings.empty()) {
    schedule.findings.push_back({"no_gpu", Severity::note, std::nullopt,
                                 "No NVIDIA GPU was found, so the GPU benchmarks were skipped.",
                                 "If one is fitted, see whether `lspci` lists it."});
  }
  skip(request, "gpu", schedule.incomplete ? "the NVIDIA driver does not work" : "no NVIDIA GPU was found", schedule);
  schedule.incomplete = schedule.incomplete || request.devices.given;
}

std::vector<Target> choose_gpus(const Request& request, const Discovery& discovery, Schedule& schedule) {
  const DeviceChoice& choice = request.devices;
  if ((!choice.all_gpus && choice.named.empty()) || std::ranges::none_of(request.benchmarks, &Benchmark::on_gpu))
    return {};
  schedule.findings = discovery.obstacles;
  schedule.incomplete = !discovery.obstacles.empty();
  if (discovery.gpus.empty()) {
    explain_no_gpus(request, schedule);
    return {};
  }
  std::set<std::string> named;
  for (const std::string& word : choice.named) named.insert(resolve(word, discovery.gpus));
  std::vector<Target> targets;
  bool left_busy = false;
  for (const FoundGpu& found : discovery.gpus) {
    const std::string& id = found.gpu.id;
    if (!choice.all_gpus && !named.contains(id)) continue;
    if (found.fault) schedule.findings.push_back(*found.fault);
    if (found.hidden) {
      schedule.findings.push_back({"gpu_hidden", Severity::note, id,
                                   fmt::format("{} was skipped: {}.", id, found.unusable),
                                   "To measure it, unset CUDA_VISIBLE_DEVICES or ask for access to it."});
      schedule.incomplete = schedule.incomplete || named.contains(id);
    }
    if (!found.unusable.empty()) {
      skip(request, id, found.unusable, schedule);
    } else if (!found.taken.empty()) {
      schedule.findings.push_back({"gpu_busy", Severity::warning, id,
                                   fmt::format("{} was left alone, because {}.", id, found.taken),
                                   "See `gpubench status`. `gpubench pick --wait -- gpubench all` queues for a card."});
      skip(request, id, "the card is taken: " + found.taken, schedule);
      left_busy = true;
      schedule.incomplete = schedule.incomplete || named.contains(id);
    } else if (found.busy.empty()) {
      targets.push_back(found.target());
    } else if (named.contains(id)) {
      schedule.findings.push_back({"gpu_busy", Severity::warning, id,
                                   fmt::format("{} was measured while in use: {}.", id, found.busy),
                                   "Its figures may be low. Measure it again when it is idle."});
      targets.push_back(found.target());
    } else {
      schedule.findings.push_back({"gpu_busy", Severity::warning, id,
                                   fmt::format("{} was left alone, because {}.", id, found.busy),
                                   fmt::format("Wait until it is free, or name it with --device {}.", id.substr(3))});
      skip(request, id, "the card is busy: " + found.busy, schedule);
      left_busy = true;
    }
  }
  // A soak or a memory test vouches for every card.
  const bool needs_all = std::ranges::any_of(request.benchmarks, &Benchmark::runs_only_by_name);
  schedule.incomplete = schedule.incomplete || (left_busy && (targets.empty() || needs_all));
  return targets;
}

/// A MIG slice reaches no other card, and CUDA shows a process nothing beside it.
std::vector<Target> whole_cards(std::vector<Target> gpus) {
  std::erase_if(gpus, [](const Target& gpu) { return gpu.cuda_id != gpu.uuid; });
  return gpus;
}

void add_gpu_stages(const Benchmark& benchmark, const std::vector<Target>& gpus, Mode mode, double seconds,
                    Schedule& schedule) {
  // A worker spins while it waits, so each needs a core.
  const size_t at_once = mode == Mode::quick && benchmark.gpus == GpuSchedule::independent
                             ? std::min(kMaxCardsAtOnce, Topology().usable_cores().size())
                             : 1;
  for (size_t i = 0; i < gpus.size(); ++i) {
    if (mode == Mode::quick && benchmark.input == InputFile::scratch_or_users && i >= kMaxCardsAtOnce) {
      schedule.skipped.push_back({.benchmark = benchmark.name,
                                  .device = gpus[i].id,
                                  .status = reports::Status::skipped,
                                  .reason = "--quick has time to load to four cards"});
      continue;
    }
    if (i % at_once == 0) schedule.stages.push_back({benchmark, {}, true, false, seconds});
    schedule.stages.back().targets.push_back(gpus[i]);
  }
  if (benchmark.gpus == GpuSchedule::one_at_a_time_then_jointly && whole_cards(gpus).size() > 1)
    schedule.stages.push_back({benchmark, whole_cards(gpus), true, true, seconds});
}

void add_stage_between(const Benchmark& benchmark, const Request& request, const std::vector<Target>& gpus,
                       double seconds, Schedule& schedule) {
  const bool alone = request.benchmarks.size() == 1;
  if (gpus.size() >= 2) {
    const size_t parts = benchmark.gpus == GpuSchedule::pairs ? gpus.size() * (gpus.size() - 1) / 2 : 1;
    schedule.stages.push_back({benchmark, gpus, true, true, seconds * static_cast<double>(parts), !alone});
  } else if (alone && schedule.skipped.empty()) {
    skip(request, "gpu", "it needs two or more whole cards", schedule);
  }
  if (alone && gpus.size() < 2) {
    schedule.findings.push_back(
        {"too_few_gpus", Severity::note, std::nullopt,
         fmt::format("{} needs two or more whole cards, and has {}.", benchmark.name, gpus.size()), ""});
  }
}

/// Starting CUDA for every card and benchmark may use up the time of --quick. So every card gets the essential
/// benchmarks before anything else is measured.
void put_essentials_first(const Settings& settings, size_t cards, std::vector<Stage>& stages) {
  std::vector<Stage> essentials;
  std::vector<Stage> others;
  for (Stage stage : stages) {
    const bool essential = stage.on_gpu && !stage.joint && stage.benchmark.essential;
    const auto first_case_suffices = stage.benchmark.first_case_suffices;
    if (essential && cards > 1 && first_case_suffices != nullptr && first_case_suffices(settings)) {
      stage.expected_seconds /= 2;
      others.emplace_back(stage).cases = CaseSelection::rest;
      stage.cases = CaseSelection::first;
    }
    (essential ? essentials : others).push_back(stage);
  }
  stages = std::move(essentials);
  stages.insert(stages.end(), others.begin(), others.end());
}

}  // namespace

std::string Stage::title() const {
  std::vector<std::string> ids;
  ids.reserve(targets.size());
  for (const Target& target : targets) ids.push_back(target.id);
  if (ids.front() == benchmark.name) return benchmark.name;
  return fmt::format("{}{} on {}", cases == CaseSelection::rest ? "more " : "", benchmark.name,
                     benchmark.gpus == GpuSchedule::pairs ? "every pair of cards"
                     : joint                              ? "all cards at once"
                                                          : reports::join(ids));
}

bool would_measure(const Request& request, const Discovery& discovery, const FoundGpu& found) {
  const bool named = std::ranges::any_of(
      request.devices.named, [&](const std::string& word) { return resolve(word, discovery.gpus) == found.gpu.id; });
  return found.unusable.empty() && (named || (request.devices.all_gpus && found.busy.empty()));
}

Schedule make_schedule(const Request& request, const Discovery& discovery) {
  Schedule schedule;
  const Mode mode = request.settings.mode;
  const std::vector<Target> gpus = choose_gpus(request, discovery, schedule);
  for (const Benchmark& benchmark : request.benchmarks) {
    const double stretch = by_mode(mode, 0.4, 1.0, 7.0);
    const double seconds = benchmark.seconds * stretch;
    const bool card_replaces_host = benchmark.gpus == GpuSchedule::first_only && !gpus.empty();
    if (request.devices.host && !benchmark.host_device.empty() && !card_replaces_host)
      schedule.stages.push_back({benchmark, {{benchmark.host_device}}, false, false, seconds});
    if (benchmark.gpus == GpuSchedule::simultaneous && !gpus.empty()) {
      const auto cards = static_cast<int>(gpus.size());
      const double duration = benchmark.duration != nullptr ? benchmark.duration(request.settings, cards) : seconds;
      schedule.stages.push_back({benchmark, gpus, true, false, duration});
    } else if (card_replaces_host) {
      schedule.stages.push_back({benchmark, {gpus.front()}, true, false, seconds});
    } else if (benchmark.between_cards()) {
      add_stage_between(benchmark, request, whole_cards(gpus), seconds, schedule);
    } else if (benchmark.on_gpu()) {
      add_gpu_stages(benchmark, gpus, mode, seconds + benchmark.extra_seconds_on_gpu * stretch, schedule);
    }
  }
  if (mode == Mode::quick && request.benchmarks.size() > 1)
    put_essentials_first(request.settings, gpus.size(), schedule.stages);
  return schedule;
}

}  // namespace bench
