#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "bench/cluster/benchmarks.h"
#include "bench/cluster/watchdog.h"
#include "bench/system/layout.h"
#include "bench/worker/child.h"
#include "bench/worker/worker.h"
#include "reports/support/text.h"

namespace bench::cluster {
namespace {

namespace fs = std::filesystem;

/// The launcher ties a rank to a core or a socket, and the suite measures the whole node.
class Unbound {
 public:
  Unbound() {
    sched_getaffinity(0, sizeof bound_, &bound_);
    allow_all_cpus();
  }
  Unbound(const Unbound&) = delete;
  Unbound& operator=(const Unbound&) = delete;
  ~Unbound() { sched_setaffinity(0, sizeof bound_, &bound_); }

 private:
  cpu_set_t bound_{};
};

/// Sleeps where MPI would spin, since the suite needs the cores.
bool is_anyone_busy(bool busy) {
  int any = busy ? 1 : 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; usleep(10'000)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return any != 0;
}

/// What the node's first rank's `gpubench all` printed. Its summary comes before its report.
std::vector<std::string> output_of_suite(const Job& job, const World& world) {
  std::optional<Child> child;
  if (world.local_rank == 0) {
    std::vector<std::string> arguments = job.cluster.suite_arguments;
    if (!job.settings.identify)
      arguments.insert(arguments.end(),
                       {"--label", fmt::format("node{}", world.node_of_rank[static_cast<size_t>(world.rank)])});
    const Unbound unbound;
    child.emplace(main_program(), arguments, std::vector<std::string>(), -1);
  }
  std::vector<std::string> lines;
  while (is_anyone_busy(child && child->output() >= 0)) {
    note_progress();
    usleep(200'000);
    if (child) std::ranges::move(child->read_lines(), std::back_inserter(lines));
  }
  return lines;
}

void save(const fs::path& folder, int node, const std::string& text) {
  const std::string name = fmt::format("node{}", node);
  try {
    if (!text.starts_with('{')) throw reports::InputError(text.empty() ? "it printed nothing." : text);
    reports::write_atomically(folder / (name + ".json"), text);
  } catch (const reports::InputError& error) {
    send({.finding = reports::Finding{"suite_failed", reports::Severity::warning, name,
                                      fmt::format("There is no report of {}: {}", name, error.what()),
                                      "Run `gpubench all` on it."},
          .incomplete = true});
  }
}

}  // namespace

void run_suite(const Job& job, const World& world) {
  begin_open_ended_work();
  const std::vector<std::string> lines = output_of_suite(job, world);
  std::string text = lines.empty() ? "" : lines.back();
  if (const auto start = std::ranges::find(lines, "{"); start != lines.end())
    text = reports::join({start, lines.end()}, "\n") + '\n';
  const std::vector<std::string> texts = World::texts_at_root(text);
  int node = 0;
  for (size_t rank = 0; rank < texts.size(); ++rank) {
    if (world.node_of_rank[rank] == node) save(job.cluster.suite_folder.value_or("."), node++, texts[rank]);
  }
}

}  // namespace bench::cluster
