#include <algorithm>

#include "bench/cluster/benchmarks.h"
#include "bench/cluster/cluster_plan.h"
#include "bench/cluster/watchdog.h"
#include "bench/worker/collective_sweep.h"
#include "bench/worker/worker.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench::cluster {
namespace {

using reports::Result;

constexpr size_t kLatencyFloats = 2;
constexpr size_t kMaxPairFloats = 16 * reports::kMiB / sizeof(float);
// With more members, all pairs would make the report too large, so each member reports only its slowest link.
constexpr int kMaxMembersForAllPairs = 128;

std::vector<double> rates_of(std::vector<double> seconds, double work) {
  for (double& sample : seconds) sample = work / sample;
  return seconds;
}

/// Samples of half a round trip, as NetPIPE and the OSU benchmarks define it.
std::vector<double> time_ping_pong(const Context& context, int peer, size_t floats, MPI_Comm pair) {
  Backend& backend = context.backend;
  const bool sends_first = context.world.rank < peer;
  const auto round_trips = [&](int repeats) {
    for (int i = 0; i < repeats; ++i) {
      if (sends_first) backend.send(floats, peer);
      backend.receive(floats, peer);
      if (!sends_first) backend.send(floats, peer);
    }
    backend.wait();
  };
  std::vector<double> seconds = time_on_all_ranks(round_trips, context.sample_seconds(), pair);
  for (double& sample : seconds) sample /= 2;
  return seconds;
}

/// The latency for the smallest message, and the bandwidth for any other.
Result measure_link(const Context& context, int peer, size_t floats, MPI_Comm pair) {
  context.backend.poison_output(floats);
  const std::vector<double> seconds = time_ping_pong(context, peer, floats, pair);
  const bool corrupted = !kernels::matches_input(context.backend.output(floats), static_cast<size_t>(peer));
  std::string problem;
  if (max_over_ranks(static_cast<double>(corrupted), pair) > 0)
    problem = "bytes changed on the way to or from " + rank_id(peer);

  const auto bytes = static_cast<int64_t>(floats * sizeof(float));
  Result name{.benchmark = "network_latency",
              .device = rank_id(context.world.rank),
              .params = {{"peer", rank_id(peer)}, {"backend", context.backend_name()}, {"bytes", bytes}},
              .unit = "s"};
  if (floats == kLatencyFloats) return with_samples(name, seconds, problem);
  name.benchmark = "network";
  name.unit = "B/s";
  return with_samples(name, rates_of(seconds, static_cast<double>(bytes)), problem);
}

/// The ranks whose links are measured: the first of each node, or all of them if there is only one node.
std::vector<int> link_endpoints(const World& world) {
  std::vector<int> members;
  for (int rank = 0; rank < world.size; ++rank) {
    const bool first_of_its_node = world.node_of(rank) == std::ssize(members);
    if (world.nodes == 1 || first_of_its_node) members.push_back(rank);
  }
  return members;
}

/// The rank that this one is paired with in the round, if any.
std::optional<int> peer_in_round(const std::vector<int>& members, int rank, int round) {
  const auto own = std::ranges::find(members, rank);
  if (own == members.end()) return std::nullopt;
  const auto partner =
      partner_in_round(static_cast<int>(own - members.begin()), static_cast<int>(members.size()), round);
  if (!partner) return std::nullopt;
  return members.at(static_cast<size_t>(*partner));
}

/// Latency and then bandwidth to the peer. Every rank must call it, and one without a peer gets no results.
std::vector<Result> measure_round(const Context& context, std::optional<int> peer) {
  const int rank = context.world.rank;
  const int color = peer ? std::min(rank, *peer) : MPI_UNDEFINED;
  MPI_Comm pair = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, color, rank, &pair);
  if (!peer) return {};
  std::vector<Result> results;
  for (const size_t floats : {kLatencyFloats, std::min(context.backend.capacity(), kMaxPairFloats)})
    results.push_back(measure_link(context, *peer, floats, pair));
  MPI_Comm_free(&pair);
  return results;
}

void report_through_root(const std::vector<Result>& results) {
  std::string lines;
  for (const Result& result : results) lines += encode(Message{.result = result});
  for (const std::string& text : World::gather_text(lines)) {
    for (const std::string& line : reports::split(text, '\n')) {
      if (const auto message = decode_message(line)) send(*message);
    }
  }
}

void measure_barrier(const Context& context) {
  Result name = context.make_case("barrier", {}, "s");
  name.params["backend"] = "mpi";
  send({.plan = {name}});
  const auto barriers = [](int repeats) {
    for (int i = 0; i < repeats; ++i) MPI_Barrier(MPI_COMM_WORLD);
  };
  Result result = with_samples(name, time_on_all_ranks(barriers, context.sample_seconds()), "");
  // It moves no data that could be checked.
  result.verified.reset();
  send({.result = result});
}

void measure_collective(const Context& context, const kernels::CollectiveOp& op) {
  const World& world = context.world;
  Backend& backend = context.backend;
  const Result name = case_of(op, context.device(), context.backend_name(), world.nodes);
  send({.plan = {name}});
  backend.poison_output(op.output());
  const auto repeat = [&](int repeats) {
    for (int i = 0; i < repeats; ++i) backend.run_collective(op, 0);
    backend.wait();
  };
  const std::vector<double> seconds = time_on_all_ranks(repeat, context.sample_seconds());
  std::string problem;
  if (!kernels::matches_output(backend.output(op.output()), op, static_cast<size_t>(world.rank)))
    problem = "its result was wrong, which any rank may have caused";
  send({.result = with_samples(name, rates_of(seconds, bus_bytes(op)), world.first_problem(problem))});
}

}  // namespace

Result Context::make_case(const std::string& benchmark, reports::Params params, const std::string& unit) const {
  params.insert({{"backend", backend_name()}, {"ranks", int64_t{world.size}}});
  if (world.nodes > 1) params["nodes"] = int64_t{world.nodes};
  return {.benchmark = benchmark, .device = device(), .params = params, .unit = unit};
}

void measure_pairs(const Context& context) {
  const int rank = context.world.rank;
  const std::vector<int> members = link_endpoints(context.world);
  const auto count = static_cast<int>(members.size());
  const bool reports_all_pairs = count <= kMaxMembersForAllPairs;
  std::vector<Result> slowest;
  for (int round = 0; round < rounds_for(count); ++round) {
    begin_benchmark();
    const std::optional<int> peer = peer_in_round(members, rank, round);
    std::vector<Result> results = measure_round(context, peer);
    if (peer) {
      if (slowest.empty() || speed_of(results.back()) < speed_of(slowest.back())) slowest = results;
      // Both ends have the same timings, and the lower rank reports them.
      if (*peer < rank) results.clear();
    }
    if (reports_all_pairs) report_through_root(results);
  }
  if (!reports_all_pairs) report_through_root(slowest);
}

void measure_collectives(const Context& context) {
  begin_benchmark();
  measure_barrier(context);
  const size_t max_bytes = context.backend.capacity() * sizeof(float);
  const auto ranks = static_cast<size_t>(context.world.size);
  std::optional<kernels::Collective> previous_kind;
  for (const kernels::CollectiveOp& op : collective_sweep(max_bytes, ranks, context.mode)) {
    if (op.kind != previous_kind) begin_benchmark();
    previous_kind = op.kind;
    measure_collective(context, op);
  }
}

}  // namespace bench::cluster
