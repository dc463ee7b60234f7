// One rank of `gpubench cluster`. Rank 0 runs as a child of gpubench, which writes the report. On every other rank,
// gpubench replaces itself with this program.

#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <set>

#include "bench/cluster/benchmarks.h"
#include "bench/cluster/watchdog.h"
#include "bench/runner/rank_placement.h"
#include "bench/system/process.h"
#include "bench/system/sysfs.h"
#include "bench/worker/worker.h"
#include "reports/support/files.h"
#include "reports/support/text.h"

namespace bench::cluster {
namespace {

std::string library_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string whole = text.data();
  return reports::trim(whole.substr(0, whole.find_first_of(",\n")));
}

/// Open MPI unloads the components that it does not select, and has no call that names the others.
std::string loaded_components() {
  std::set<std::string> names;
  for (const std::string& line : reports::split(read_text("/proc/self/maps").value_or(""), '\n')) {
    for (const char* family : {"/mca_pml_", "/mca_mtl_", "/mca_btl_"}) {
      if (const size_t at = line.find(family); at != std::string::npos)
        names.insert(line.substr(at + 5, line.find('.', at) - at - 5));
    }
  }
  return reports::join({names.begin(), names.end()});
}

/// gpubench watches the ranks on its own node directly.
void send_pids(const World& world) {
  const int own = world.node_of(world.rank) == 0 ? getpid() : 0;
  std::vector<int> pids(static_cast<size_t>(world.size));
  MPI_Gather(&own, 1, MPI_INT, pids.data(), 1, MPI_INT, 0, MPI_COMM_WORLD);
  send({.cluster_update = ClusterUpdate{.pids = pids}});
}

void send_cluster_description(const Job& job, const World& world, const Placement& placement) {
  reports::ClusterRank member = placement.member;
  member.rank = world.rank;
  member.node = world.node_of(world.rank);
  if (job.settings.identify) member.host_name = read_text("/proc/sys/kernel/hostname");
  reports::Cluster cluster{.nodes = world.nodes,
                           .mpi_library = library_name(),
                           .mpi_components = loaded_components(),
                           .transport = reports::name_of(placement.transport),
                           .nccl = placement.nccl};
  const Message own{.cluster_update = ClusterUpdate{.cluster = reports::Cluster{.ranks = {member}}}};
  for (const std::string& line : World::gather_text(encode(own))) {
    const auto message = decode_message(reports::trim(line));
    if (message && message->cluster_update && message->cluster_update->cluster)
      cluster.ranks.push_back(message->cluster_update->cluster->ranks.at(0));
  }
  send({.cluster_update = ClusterUpdate{.cluster = cluster}});
}

Placement place(const Job& job, const World& world) {
  const ClusterOptions& options = job.cluster;
  if (options.transport == Transport::host) return place_on_host(job, world);
  if (auto placement = place_on_gpu(job, world)) return std::move(*placement);
  if (options.needs_gpus || options.transport != Transport::automatic)
    throw StartupError("GPUs were asked for, and no rank has one that it can use. Leave out --device and --transport.");
  send({.finding = reports::Finding{.code = "no_gpu",
                                    .severity = reports::Severity::note,
                                    .message = "No rank has a GPU, so all ran on host buffers."}});
  return place_on_host(job, world);
}

void require_matching_launcher(const Job& job, const World& world) {
  if (world.size == job.cluster.ranks) return;
  const std::string message = fmt::format(
      "the launcher started {} ranks, and {} sees {}. Use the mpirun of that library, or `srun --mpi=pmix`.",
      job.cluster.ranks, library_name(), world.size);
  throw StartupError(message, Cause::bad_usage);
}

/// Lets libraries load and NCCL connect while the longer starting deadline still holds.
void warm_up(Backend& backend, const World& world) {
  {
    const LocalWork local;
    backend.run_gemm();
    backend.wait();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const auto ranks = static_cast<size_t>(world.size);
  for (const kernels::Collective kind : kernels::kCollectives) {
    for (const size_t floats_per_rank : {size_t{1}, backend.capacity() / ranks})
      backend.run_collective({kind, floats_per_rank * ranks, ranks}, 0);
  }
  backend.wait();
}

void run(const Job& job) {
  start_watchdog(job);
  const World world;
  require_matching_launcher(job, world);
  send_pids(world);
  if (job.cluster.suite_folder) run_suite(job, world);
  const Placement placement = place(job, world);
  warm_up(*placement.backend, world);
  send_cluster_description(job, world, placement);
  const Context context{world, *placement.backend, placement.transport, job.settings.mode};
  for (const auto benchmark : {measure_pairs, measure_collectives, measure_step, measure_balance}) benchmark(context);
}

int serve(const std::string& encoded_job) {
  forbid_core_files();
  const Job job = decode_job(encoded_job);
  if (job.place == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Only this thread calls MPI. Asking for any level of threads would turn on locks in what is measured.
  MPI_Init(nullptr, nullptr);
  ClusterUpdate last{.finished = true};
  try {
    run(job);
  } catch (const StartupError& error) {
    last = {.refusal = error.what(), .bad_usage = error.cause == Cause::bad_usage, .finished = true};
  } catch (const std::exception& error) {
    // The other ranks cannot be told, and will report this one as dead.
    reports::write_all(STDERR_FILENO,
                       fmt::format("gpubench: {} failed: {}\n", rank_id(job.place), reports::printable(error.what())));
    _exit(static_cast<int>(reports::Exit::fault));
  }
  MPI_Barrier(MPI_COMM_WORLD);
  stop_watchdog();
  send({.cluster_update = last});
  MPI_Finalize();
  // Only rank 0's gpubench gives the exit status. A failure here would make mpirun kill it before it writes the report.
  return 0;
}

}  // namespace
}  // namespace bench::cluster

int main(int argc, char** argv) {
  if (argc == 3 && argv[1] == std::string_view("--worker")) return bench::cluster::serve(argv[2]);
  std::fputs("gpubench-mpi is a helper that gpubench starts. Run `gpubench cluster --help`.\n", stderr);
  return static_cast<int>(reports::Exit::bad_input);
}
