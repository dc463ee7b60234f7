#include <algorithm>
#include <utility>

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
// Past this many, all pairs would outgrow a report, and each member's slowest stands for its own.
constexpr int kMaxMembersInFull = 128;

std::vector<double> rates_of(std::vector<double> seconds, double work) {
  for (double& sample : seconds) sample = work / sample;
  return seconds;
}

/// Half of a round trip, as NetPIPE and the OSU benchmarks take it.
Result ping_pong(const Context& context, int peer, size_t floats, MPI_Comm pair) {
  Backend& backend = context.backend;
  const bool serves = context.world.rank < peer;
  backend.poison_output(floats);
  std::vector<double> seconds = time_together(
      [&](int repeats) {
        for (int i = 0; i < repeats; ++i) {
          if (serves) backend.send(floats, peer);
          backend.receive(floats, peer);
          if (!serves) backend.send(floats, peer);
        }
        backend.wait();
      },
      context.sample_seconds(), pair);
  for (double& sample : seconds) sample /= 2;
  const bool wrong = largest(kernels::holds_input(backend.output(floats), static_cast<size_t>(peer)) ? 0 : 1, pair) > 0;
  const bool latency = floats == kLatencyFloats;
  const Result name{.benchmark = latency ? "network_latency" : "network",
                    .device = rank_id(context.world.rank),
                    .params = {{"peer", rank_id(peer)},
                               {"backend", context.backend_name()},
                               {"bytes", static_cast<int64_t>(floats * sizeof(float))}},
                    .unit = latency ? "s" : "B/s"};
  return with_samples(name, latency ? seconds : rates_of(seconds, static_cast<double>(floats * sizeof(float))),
                      wrong ? "bytes changed on the way to or from " + rank_id(peer) : "");
}

void pass_to_root(const std::vector<Result>& results) {
  std::string lines;
  for (const Result& result : results) lines += encode(Message{.result = result});
  for (const std::string& text : World::texts_at_root(lines)) {
    for (const std::string& line : reports::split(text, '\n')) {
      if (const auto message = decode_message(line)) send(*message);
    }
  }
}

void measure_barrier(const Context& context) {
  Result name = context.case_named("barrier", {}, "s");
  name.params["backend"] = "mpi";
  send({.plan = {name}});
  const auto meet = [](int repeats) {
    for (int i = 0; i < repeats; ++i) MPI_Barrier(MPI_COMM_WORLD);
  };
  Result result = with_samples(name, time_together(meet, context.sample_seconds()), "");
  // It moves no data that could be checked.
  result.verified.reset();
  send({.result = result});
}

}  // namespace

Result Context::case_named(const std::string& benchmark, reports::Params params, const std::string& unit) const {
  params.insert({{"backend", backend_name()}, {"ranks", int64_t{world.size}}});
  if (world.nodes > 1) params["nodes"] = int64_t{world.nodes};
  return {.benchmark = benchmark, .device = device(), .params = params, .unit = unit};
}

void measure_pairs(const Context& context) {
  const World& world = context.world;
  std::vector<int> members;
  for (int rank = 0; rank < world.size; ++rank) {
    if (world.nodes == 1 || world.node_of_rank[static_cast<size_t>(rank)] == std::ssize(members))
      members.push_back(rank);
  }
  const auto count = static_cast<int>(members.size());
  const auto own = static_cast<int>(std::ranges::find(members, world.rank) - members.begin());
  std::vector<Result> slowest;
  for (int round = 0; round < rounds_for(count); ++round) {
    begin_benchmark();
    const auto partner = own < count ? partner_in_round(own, count, round) : std::nullopt;
    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, partner ? std::min(own, *partner) : MPI_UNDEFINED, world.rank, &pair);
    std::vector<Result> results;
    if (partner) {
      const int peer = members.at(static_cast<size_t>(*partner));
      for (const size_t floats : {kLatencyFloats, std::min(context.backend.capacity(), kMaxPairFloats)})
        results.push_back(ping_pong(context, peer, floats, pair));
      MPI_Comm_free(&pair);
      if (slowest.empty() || speed_of(results.back()) < speed_of(slowest.back())) slowest = results;
      if (peer < world.rank) results.clear();
    }
    if (count <= kMaxMembersInFull) pass_to_root(results);
  }
  if (count > kMaxMembersInFull) pass_to_root(slowest);
}

void measure_collectives(const Context& context) {
  const World& world = context.world;
  Backend& backend = context.backend;
  begin_benchmark();
  measure_barrier(context);
  std::optional<kernels::Collective> kind;
  for (const kernels::CollectiveOp& exchange :
       collective_sweep(backend.capacity() * sizeof(float), static_cast<size_t>(world.size), context.mode)) {
    if (std::exchange(kind, exchange.kind) != exchange.kind) begin_benchmark();
    const Result name = case_of(exchange, context.device(), context.backend_name(), world.nodes);
    send({.plan = {name}});
    backend.poison_output(exchange.output());
    const auto repeat = [&](int repeats) {
      for (int i = 0; i < repeats; ++i) backend.exchange(exchange, 0);
      backend.wait();
    };
    const std::vector<double> seconds = time_together(repeat, context.sample_seconds());
    const bool right =
        kernels::holds_output(backend.output(exchange.output()), exchange, static_cast<size_t>(world.rank));
    send({.result =
              with_samples(name, rates_of(seconds, bus_bytes(exchange)),
                           world.first_problem(right ? "" : "its result was wrong, which any rank may have caused"))});
  }
}

}  // namespace bench::cluster
