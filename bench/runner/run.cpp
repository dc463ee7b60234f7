#include "bench/runner/run.h"

#include <algorithm>
#include <cmath>
#include <ctime>

#include "bench/runner/between_cards.h"
#include "bench/runner/data_source.h"
#include "bench/runner/journal.h"
#include "bench/runner/report_keeper.h"
#include "bench/runner/run_leases.h"
#include "bench/system/host_inventory.h"
#include "bench/system/stopwatch.h"
#include "reports/diagnosis/diagnosis.h"
#include "reports/model/figures.h"
#include "reports/model/repeats.h"

namespace bench {
namespace {

using reports::Finding;
using reports::Report;
using reports::Result;
using reports::Severity;
using reports::Status;

/// Names the hardware, since the host name stays private.
std::string default_label(const reports::Machine& machine) {
  if (machine.host_name) return *machine.host_name;
  std::vector<std::string> names;
  names.reserve(machine.gpus.size());
  for (const reports::Gpu& gpu : machine.gpus) names.push_back(gpu.name.value_or("unknown GPU"));
  return names.empty() ? machine.cpu.name.value_or("machine") : reports::describe_gpus(names);
}

void learn(reports::Gpu& gpu, const reports::Gpu& seen) {
  gpu.compute_capability = seen.compute_capability;
  gpu.sms = seen.sms;
  gpu.l2_bytes = seen.l2_bytes;
  gpu.integrated = seen.integrated;
  if (!gpu.memory_bytes) gpu.memory_bytes = seen.memory_bytes;
  if (seen.pcie.gen) gpu.pcie.gen = seen.pcie.gen;
  if (seen.pcie.width) gpu.pcie.width = seen.pcie.width;
  if (!seen.pcie.path.empty()) gpu.pcie.path = seen.pcie.path;
}

Finding read_only_finding() {
  return {"disk_read_only", Severity::warning, "disk",
          "The disk was not tested: neither this folder nor /var/tmp can be written to.",
          "Give --dir a folder that you can write to."};
}

class Run {
 public:
  Run(const Request& request, const Rescue& rescue)
      : request_(request), rescue_(rescue), supervisor_(request.settings.mode, request.settings.timeout, progress_) {
    if (request.file) user_file_ = open_user_file(*request.file);
    const bool needs_scratch =
        std::ranges::any_of(request.benchmarks, [&](const Benchmark& b) { return uses_scratch(b); });
    if (needs_scratch || request.directory) scratch_ = open_scratch(request.directory);
  }

  Report finish() {
    const Discovery discovery = discover_gpus(supervisor_, request_);
    const Schedule schedule = leases_.schedule(request_, discovery);
    take_inventory(discovery);
    const Unfinished unfinished = read_unfinished(discovery.simulated);
    // Said at once, since this run may end the same way.
    for (const Finding& finding : unfinished.findings) progress_.print_line(finding.message);
    absorb({.findings = unfinished.findings});
    absorb({.findings = schedule.findings, .incomplete = schedule.incomplete});
    double expected = 0;
    for (const Stage& stage : schedule.stages) expected += stage.expected_seconds;
    progress_.expect(expected * request_.repeats);
    if (std::ranges::any_of(schedule.stages, &Stage::on_gpu)) supervisor_.keep_driver_awake();
    supervisor_.on_news = [this](const Supervisor::Snapshot& so_far) {
      keeper_.renew([&] { rescue_(report_after_kill(so_far())); });
    };
    for (int round = 0; round < request_.repeats && (round == 0 || report_.complete); ++round) {
      for (const Stage& stage : schedule.stages)
        stage.benchmark.between_cards() ? run_between(stage) : run_stage(stage);
    }
    absorb({.results = schedule.skipped});
    for (const Stage& stage : schedule.stages) {
      // Its results belong to all cards together.
      if (stage.benchmark.gpus == GpuSchedule::jointly) continue;
      for (const Target& target : stage.targets) require_a_result(target.id);
    }
    conclude();
    unfinished.forget();
    return report_;
  }

 private:
  void conclude() {
    if (request_.repeats > 1) report_.results = reports::merge_repeats(report_.results);
    note_virtual_disk();
    if (const auto note = supervisor_.suspension()) absorb({.findings = {*note}});
    reports::embed_judgement(report_);
    report_.duration_s = std::round(supervisor_.seconds() * 10) / 10;
  }

  /// Only the keeper's copy of the process calls this.
  const Report& report_after_kill(const std::vector<Outcome>& outcomes) {
    report_.results.clear();
    report_.soaks.clear();
    for (const Outcome& outcome : outcomes) absorb(outcome);
    absorb({.findings = {{"killed", Severity::warning, std::nullopt,
                          "gpubench was killed, and these are its results so far.",
                          "If nobody did that, look for a lack of memory in `sudo dmesg`. Run it again for the rest."}},
            .incomplete = true});
    conclude();
    report_.duration_s.reset();
    return report_;
  }

  bool uses_scratch(const Benchmark& benchmark) const {
    return benchmark.input == InputFile::scratch || (benchmark.input == InputFile::scratch_or_users && !request_.file);
  }

  void take_inventory(const Discovery& discovery) {
    report_ = {.simulated = discovery.simulated,
               .version = GPUBENCH_VERSION,
               .created = utc_text(std::time(nullptr)),
               .mode = reports::name_of(request_.settings.mode),
               .machine = describe_host(request_.settings.identify)};
    reports::Machine& machine = report_.machine;
    for (const FoundGpu& found : discovery.gpus) machine.gpus.push_back(found.gpu);
    // The bus is real, whatever the simulator shows.
    if (discovery.simulated) machine.cards_on_bus.clear();
    machine.label = request_.label.value_or(default_label(machine));
    if (!scratch_.file && !user_file_) return;
    if (scratch_.file && scratch_.read_only) {
      report_.findings.push_back({"disk_elsewhere", Severity::note, "disk",
                                  "The current folder cannot be written to, so the disk of /var/tmp was tested.",
                                  "To test another, give --dir a folder on it."});
    }
    reports::Disk disk = describe_disk((scratch_.file ? scratch_.file : user_file_).get());
    if (request_.settings.identify && scratch_.file) disk.directory = scratch_.directory;
    machine.disk = disk;
  }

  bool has_finding(const std::string& code, const std::optional<std::string>& device) const {
    return std::ranges::any_of(report_.findings,
                               [&](const Finding& f) { return f.code == code && f.device == device; });
  }

  /// Why the target must sit this stage out; empty if it can run.
  std::string reason_to_skip(const Stage& stage, const Target& target) {
    if (const auto stop = supervisor_.stop_reason()) {
      absorb({.findings = {*stop}, .incomplete = true});
      return "the run ended first: " + stop->code;
    }
    for (const Finding& finding : report_.findings) {
      if (finding.device == target.id && reports::puts_card_out_of_use(finding))
        return "the card is out of use: " + finding.code;
    }
    if (uses_scratch(stage.benchmark) && !scratch_.file) {
      absorb({.findings = {scratch_.read_only ? read_only_finding() : full_disk_finding("it has no room for a file")},
              .incomplete = true});
      return scratch_.read_only ? "no folder can be written to" : "the disk is full";
    }
    // A sick card would take the other cards' results down with it.
    const auto of_target = [&](const Result& result) { return result.device == target.id; };
    const auto faulty = [&](const Result& result) { return of_target(result) && reports::has_failed(result); };
    const auto passed = [&](const Result& result) {
      return of_target(result) && result.benchmark == stage.benchmark.name && reports::is_usable(result);
    };
    if (stage.joint &&
        (std::ranges::any_of(report_.results, faulty) || std::ranges::none_of(report_.results, passed))) {
      return "left out of the run on all cards at once, because it did not pass on its own";
    }
    return "";
  }

  void run_stage(const Stage& stage) {
    const bool reads_user_file = stage.benchmark.input == InputFile::scratch_or_users && user_file_;
    const Scratch images = stage.benchmark.input == InputFile::images ? open_scratch(request_.directory) : Scratch();
    const int data_fd =
        reads_user_file ? user_file_.get() : (uses_scratch(stage.benchmark) ? scratch_ : images).file.get();
    Job job{.task = stage.benchmark.name,
            .settings = request_.settings,
            .user_file = reads_user_file,
            .reads_file = stage.benchmark.input != InputFile::none};
    job.settings.cases = stage.cases;
    std::vector<Assignment> assignments;
    for (const Target& target : stage.targets) {
      if (const std::string reason = reason_to_skip(stage, target); !reason.empty()) {
        report_.results.push_back(
            {.benchmark = stage.benchmark.name, .device = target.id, .status = Status::skipped, .reason = reason});
        continue;
      }
      if (assignments.empty() || !stage.joint) assignments.push_back({job, stage.on_gpu, data_fd});
      assignments.back().job.targets.push_back(target);
    }
    if (assignments.empty() || (stage.joint && assignments.front().job.targets.size() < 2)) return;
    progress_.begin_stage(stage.title(), stage.expected_seconds);
    std::optional<Journal> journal;
    if (stage.benchmark.gpus == GpuSchedule::simultaneous)
      prepare_simultaneous(stage.benchmark, assignments, journal.emplace(report_.simulated));
    for (const Outcome& outcome : supervisor_.run(assignments)) absorb(outcome);
  }

  void run_between(const Stage& stage) {
    progress_.begin_stage(stage.title(), stage.expected_seconds);
    for (const Outcome& outcome : run_between_cards(stage, request_.settings, report_, supervisor_)) absorb(outcome);
  }

  void prepare_simultaneous(const Benchmark& benchmark, std::vector<Assignment>& assignments, const Journal& journal) {
    if (journal.fd() < 0) {
      const bool hazardous = benchmark.hazard != nullptr && !benchmark.hazard(request_.settings).empty();
      const Finding finding{"no_journal", hazardous ? Severity::warning : Severity::note, std::nullopt,
                            "No journal can be kept (" + journal.problem() + "), so a power cut would leave no trace.",
                            "Set XDG_STATE_HOME to a folder on a disk."};
      progress_.print_line(finding.message);
      absorb({.findings = {finding}});
    }
    const double start = machine_clock();
    int place = 0;
    for (Assignment& assignment : assignments) {
      assignment.data_fd = journal.fd();
      assignment.job.has_journal = journal.fd() >= 0;
      assignment.job.clock_start = start;
      assignment.job.place = place++;
      assignment.job.cards = static_cast<int>(assignments.size());
    }
  }

  void absorb(const Outcome& outcome) {
    report_.results.insert(report_.results.end(), outcome.results.begin(), outcome.results.end());
    for (const Finding& finding : outcome.findings) {
      if (!has_finding(finding.code, finding.device)) report_.findings.push_back(finding);
    }
    for (const reports::Gpu& seen : outcome.gpus) {
      for (reports::Gpu& gpu : report_.machine.gpus) {
        if (gpu.id == seen.id) learn(gpu, seen);
      }
    }
    if (outcome.soak) report_.soaks.push_back(*outcome.soak);
    report_.complete = report_.complete && !outcome.incomplete;
  }

  /// A card on which no work ran has not passed.
  void require_a_result(const std::string& device) {
    if (reports::device_kind(device) != "gpu" || !report_.complete) return;
    std::string reason;
    for (const Result& result : report_.results) {
      if (result.device == device && result.status != Status::skipped) return;
      if (result.device == device && reason.empty()) reason = result.reason;
    }
    absorb({.findings = {{"gpu_untested", Severity::warning, device,
                          "Nothing could be measured on " + device + ": " + reason + ".",
                          "Remove that cause and run it again."}},
            .incomplete = true});
  }

  void note_virtual_disk() {
    const reports::Device disk = reports::host_device(report_, "disk");
    if (report_.machine.virtual_machine != true ||
        reports::best_result(disk, reports::metric_of(reports::MetricKind::disk_read)) == nullptr)
      return;
    report_.findings.push_back(
        {"disk_virtual", Severity::note, "disk",
         "This is a virtual machine. Reads bypassed its cache, but a cache on its host cannot be seen from inside.",
         "To rule that out, run `gpubench disk --size` with more than the host's RAM."});
  }

  const Request& request_;
  const Rescue& rescue_;
  Progress progress_;
  RunLeases leases_;
  Supervisor supervisor_;
  Scratch scratch_;
  reports::Descriptor user_file_;
  Report report_;
  Keeper keeper_;
};

}  // namespace

Report run(const Request& request, const Rescue& rescue) { return Run(request, rescue).finish(); }

reports::Exit exit_status(const Report& report, bool strict) {
  if (std::ranges::any_of(report.findings, reports::is_fault)) return reports::Exit::fault;
  if (!report.complete || std::ranges::none_of(report.results, reports::is_usable)) return reports::Exit::not_tested;
  return reports::exit_status(report.findings, strict);
}

}  // namespace bench
