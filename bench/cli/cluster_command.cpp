#include <fmt/core.h>

#include <filesystem>

#include "bench/cli/commands.h"
#include "bench/cli/history_folder.h"
#include "bench/cli/measuring.h"
#include "bench/runner/cluster_run.h"
#include "bench/system/process.h"
#include "reports/commands/notice.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"
#include "reports/views/report_view.h"

namespace bench {
namespace {

using namespace reports;
namespace fs = std::filesystem;

// MPI counts in int, and past 4,096 ranks the sums of the test data are no longer exact in fp32.
constexpr int64_t kMaxBytes = 4 * kGiB;
constexpr int kMaxRanks = 4096;

std::vector<std::string> suite_arguments(const Arguments& arguments) {
  std::vector<std::string> words{"all", "--format", "json"};
  for (const char* flag : {"--quick", "--thorough", "--identify"}) {
    if (arguments.has(flag)) words.emplace_back(flag);
  }
  for (const char* flag : {"--device", "--dir", "--timeout"}) {
    for (const std::string& value : arguments.all(flag)) words.insert(words.end(), {flag, value});
  }
  return words;
}

/// From --transport, or the host if --device asks for no GPU.
Transport parse_transport(const Arguments& arguments, const DeviceChoice& devices) {
  const auto transport = static_cast<Transport>(
      parse_choice(arguments.get("--transport").value_or("auto"), "--transport", names_of(Transport{})));
  if (transport == Transport::automatic) return devices.wants_gpus() ? transport : Transport::host;
  const bool has_its_device = transport == Transport::host ? devices.host : devices.wants_gpus();
  if (!has_its_device) throw InputError("--transport and --device contradict each other. Leave one out.");
  return transport;
}

Job parse_job(const Arguments& arguments, const Launch& launch) {
  Job job{.task = "cluster", .settings = parse_settings(arguments), .place = launch.rank};
  const DeviceChoice devices = parse_devices(arguments);
  const Transport transport = parse_transport(arguments, devices);
  if (job.settings.bytes > kMaxBytes) throw InputError("--size: past the limit of 4 GiB. Give a smaller one.");
  job.cluster = {.transport = transport,
                 .ranks = launch.ranks,
                 .needs_gpus = !devices.host,
                 .gpus = devices.named,
                 .timeout = job.settings.timeout,
                 .suite_folder = arguments.get("--suite"),
                 .suite_arguments = suite_arguments(arguments)};
  if (launch.ranks < 2 || launch.ranks > kMaxRanks) {
    throw InputError(fmt::format(
        "cluster needs 2 to 4,096 ranks, and has {}. Start it with `mpirun -n N gpubench cluster`, or with srun.",
        launch.ranks));
  }
  return job;
}

/// Keeps the results so far in the file, in case this process is killed. A pipe gets only the final report.
void save_checkpoint(const Report& so_far, const Output& output) {
  try {
    std::error_code ignored;
    if (output.file && !fs::is_other(*output.file, ignored)) emit(report_view(so_far), output);
  } catch (const InputError&) {
    // Writing the final report will show the error.
    return;
  }
}

Exit run_first_rank(const Arguments& arguments, const Launch& launch) {
  const Job job = parse_job(arguments, launch);
  const Output output = arguments.output(Format::json);
  if (const auto& folder = job.cluster.suite_folder) {
    std::error_code ignored;
    fs::create_directories(*folder, ignored);
    require_writable(fs::path(*folder) / "node0.json");
  }
  prepare_history(arguments);
  StandbyProcess standby;
  const ClusterOutput saving{.checkpoint = [&output](const Report& so_far) { save_checkpoint(so_far, output); },
                             .on_kill = [&output](const Report& report) { emit(report_view(report), output); },
                             .standby = standby};
  return write_report(run_cluster(job, parse_label(arguments), saving), output, arguments);
}

Exit run_other_rank(const Arguments& arguments, const Launch& launch) {
  Job job;
  try {
    job = parse_job(arguments, launch);
  } catch (const InputError&) {
    // Rank 0 says what is wrong, once.
    return Exit::done;
  }
  exec_mpi_worker(job);
}

Exit cluster(const Arguments& arguments) {
  const Launch launch = launch_of_this_process();
  try {
    if (launch.rank == 0) return run_first_rank(arguments, launch);
    return run_other_rank(arguments, launch);
  } catch (const CannotRun& error) {
    print_notice(error.what());
    return Exit::not_tested;
  }
}

}  // namespace

Command cluster_command() {
  return {
      .name = "cluster",
      .help = "Under mpirun or srun: links, collectives, a data-parallel step and load balance",
      .examples =
          "  mpirun -n 2 gpubench cluster --quick > cluster.json\n"
          "  mpirun -n 16 --hostfile hosts gpubench cluster --suite nodes --output cluster.json\n"
          "  srun --mpi=pmix -N 4 --ntasks-per-node 8 gpubench cluster --output cluster.json\n\n"
          "Start one rank for each GPU. "
          "Exit status: 0 done, 1 a fault or a lost rank, 2 bad input, 3 could not be tested.",
      .flags = {{"--quick", "", "End within 30 s, not counting --suite"},
                {"--thorough", "", "More sizes and longer samples"},
                {.name = "--device",
                 .value = "LIST",
                 .help = "cpu for host buffers, gpu, or the nvidia-smi indices to use on each node",
                 .repeats = true},
                with_choices({"--transport", "NAME", "auto, nccl, cuda-mpi, staged or host"}, names_of(Transport{})),
                {"--size", "SIZE", "Of the largest message and the step's gradients (default: 128M; 64M on the host)"},
                {"--suite", "FOLDER", "First run `gpubench all` on every node, and gather the reports here"},
                {"--dir", "PATH", "Where --suite tests each node's disk"},
                {"--timeout", "SECONDS",
                 "End the run if any one benchmark takes longer (default: 60 s without progress)"},
                {"--label", "NAME", "The cluster's name in the report"},
                {"--identify", "", "Record the host names"},
                save_flag()},
      .run = cluster,
      .has_metrics = true};
}

}  // namespace bench
