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

/// Lifts the launcher's CPU binding while it lives, because the suite measures the whole node.
class ScopedUnbind {
 public:
  ScopedUnbind() {
    sched_getaffinity(0, sizeof bound_, &bound_);
    allow_all_cpus();
  }
  ScopedUnbind(const ScopedUnbind&) = delete;
  ScopedUnbind& operator=(const ScopedUnbind&) = delete;
  ~ScopedUnbind() { sched_setaffinity(0, sizeof bound_, &bound_); }

 private:
  cpu_set_t bound_{};
};

/// Sleeps where MPI would spin, since the suite needs the cores.
bool is_anyone_busy(bool busy) {
  int any = static_cast<int>(busy);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; usleep(10'000)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return any != 0;
}

std::string node_name(int node) { return fmt::format("node{}", node); }

/// The first rank of each node runs `gpubench all` and gets its output. The other ranks wait for it.
std::vector<std::string> output_of_suite(const Job& job, const World& world) {
  std::optional<Child> child;
  if (world.local_rank == 0) {
    std::vector<std::string> arguments = job.cluster.suite_arguments;
    if (!job.settings.identify) arguments.insert(arguments.end(), {"--label", node_name(world.node_of(world.rank))});
    const ScopedUnbind unbind;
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

/// The JSON report, which follows the summary. If there is none, the last line, which says what went wrong.
std::string report_in(const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  const auto start = std::ranges::find(lines, "{");
  if (start == lines.end()) return lines.back();
  return reports::join({start, lines.end()}, "\n") + '\n';
}

void save_report(const fs::path& folder, int node, const std::string& text) {
  const std::string name = node_name(node);
  try {
    if (text.empty()) throw reports::InputError("it printed nothing.");
    if (!text.starts_with('{')) throw reports::InputError(text);
    reports::write_atomically(folder / (name + ".json"), text);
  } catch (const reports::InputError& error) {
    const reports::Finding finding{.code = "suite_failed",
                                   .severity = reports::Severity::warning,
                                   .device = name,
                                   .message = fmt::format("There is no report of {}: {}", name, error.what()),
                                   .remedy = "Run `gpubench all` on it."};
    send({.finding = finding, .incomplete = true});
  }
}

}  // namespace

void run_suite(const Job& job, const World& world) {
  begin_open_ended_work();
  const std::vector<std::string> texts = World::gather_text(report_in(output_of_suite(job, world)));
  const fs::path folder = job.cluster.suite_folder.value_or(".");
  int node = 0;
  for (size_t rank = 0; rank < texts.size(); ++rank) {
    if (world.node_of_rank[rank] == node) save_report(folder, node++, texts[rank]);
  }
}

}  // namespace bench::cluster
