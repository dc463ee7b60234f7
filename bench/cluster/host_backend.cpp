#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "bench/cluster/backend.h"
#include "bench/system/limits.h"
#include "bench/system/topology.h"
#include "bench/worker/gemm_check.h"
#include "kernels/cpu/blas.h"
#include "reports/support/units.h"

namespace bench::cluster {
namespace {

// About a millisecond of one core: short enough to split work finely, and to keep messages moving between GEMMs.
constexpr Shape kGemmShape{256, 384, 384};

class HostBackend : public Backend {
 public:
  HostBackend(kernels::cpu::Gemm<float> gemm, size_t floats, int rank)
      : gemm_(std::move(gemm)),
        input_(floats),
        output_(floats),
        a_(kGemmShape.m * kGemmShape.k),
        b_(kGemmShape.k * kGemmShape.n),
        c_(kGemmShape.m * kGemmShape.n) {
    kernels::write_input(input_, static_cast<size_t>(rank));
    std::minstd_rand random(static_cast<unsigned>(rank) + 1);
    std::uniform_real_distribution<float> uniform(-1, 1);
    for (auto* matrix : {&a_, &b_}) std::ranges::generate(*matrix, [&] { return uniform(random); });
  }

  size_t capacity() const override { return input_.size(); }
  void poison_output(size_t floats) override { std::fill_n(output_.begin(), floats, NAN); }
  std::span<const float> output(size_t floats) override {
    wait();
    return std::span(output_).first(floats);
  }

  void run_collective(const kernels::CollectiveOp& op, size_t first) override {
    mpi_collective(op, &input_[first], &output_[first]);
  }
  void start_allreduce(size_t first, size_t floats) override {
    MPI_Iallreduce(&input_[first], &output_[first], static_cast<int>(floats), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD,
                   &requests_.emplace_back());
  }
  void send(size_t floats, int peer) override {
    MPI_Send(input_.data(), static_cast<int>(floats), MPI_FLOAT, peer, 0, MPI_COMM_WORLD);
  }
  void receive(size_t floats, int peer) override {
    MPI_Recv(output_.data(), static_cast<int>(floats), MPI_FLOAT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  void run_gemm() override {
    gemm_(kGemmShape.m, kGemmShape.n, kGemmShape.k, a_.data(), b_.data(), c_.data());
    // MPI moves messages only while it is called.
    int done = 0;
    if (!requests_.empty())
      MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
  }
  double flop_per_gemm() const override { return gemm_flop(kGemmShape); }
  std::string check_gemm() override {
    std::string problem = check_host_gemm(kGemmShape, a_.data(), b_.data(), c_.data());
    std::ranges::fill(c_, NAN);
    return problem;
  }

  void wait() override {
    if (!requests_.empty()) MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
  }

 private:
  kernels::cpu::Gemm<float> gemm_;
  std::vector<float> input_, output_, a_, b_, c_;
  std::vector<MPI_Request> requests_;
};

/// Ranks that the launcher gave the same set of cores take one core each, spread evenly. Returns the binding in words.
std::string bind_to_core(const World& world) {
  const Topology topology;
  const std::vector<unsigned> cores = topology.usable_cores();
  const std::vector<std::string> sets =
      World::allgather_text(fmt::format("{} {}", cores.front(), cores.size()), world.local);
  const auto own = sets.begin() + world.local_rank;
  const auto sharing = static_cast<size_t>(std::count(sets.begin(), sets.end(), *own));
  if (sharing > cores.size()) return fmt::format("{} ranks share {} cores", sharing, cores.size());
  const unsigned core = cores[static_cast<size_t>(std::count(sets.begin(), own, *own)) * cores.size() / sharing];
  topology.pin_this_thread(core);
  return fmt::format("CPU {}", core);
}

}  // namespace

void mpi_collective(const kernels::CollectiveOp& op, const void* from, void* to) {
  const auto count = static_cast<int>(std::min(op.input(), op.output()));
  if (op.kind == kernels::Collective::allreduce) {
    MPI_Allreduce(from, to, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  } else if (op.kind == kernels::Collective::allgather) {
    MPI_Allgather(from, count, MPI_FLOAT, to, count, MPI_FLOAT, MPI_COMM_WORLD);
  } else {
    MPI_Reduce_scatter_block(from, to, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }
}

size_t agreed_capacity(double wanted_bytes, double own_free_bytes) {
  // A backend has several buffers of this size, and MPI allocates more of its own.
  constexpr int kBuffers = 6;
  const double room = min_over_ranks(own_free_bytes) / kBuffers;
  while (wanted_bytes >= 2 * reports::kMiB && wanted_bytes > room) wanted_bytes /= 2;
  return static_cast<size_t>(wanted_bytes) / sizeof(float);
}

Placement place_on_host(const Job& job, const World& world) {
  Placement placement;
  placement.member.binding = bind_to_core(world);
  const std::vector<kernels::cpu::Blas> libraries = kernels::cpu::load_blas_libraries(1);
  std::string problem;
  if (libraries.empty()) problem = "no BLAS library is installed. Install libopenblas-dev.";
  world.throw_if_any(problem);
  const auto wanted =
      static_cast<double>(job.settings.bytes.value_or(by_mode(job.settings.mode, 8, 64, 256) * reports::kMiB));
  const size_t floats = agreed_capacity(wanted, static_cast<double>(available_memory()) / world.local_size);
  placement.backend = std::make_unique<HostBackend>(libraries.front().fp32, floats, world.rank);
  return placement;
}

}  // namespace bench::cluster
