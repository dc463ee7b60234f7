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

// About a millisecond of one core: short enough to split work finely, and to keep messages moving between products.
constexpr Shape kProduct{256, 384, 384};

class HostBackend : public Backend {
 public:
  HostBackend(kernels::cpu::Gemm<float> gemm, size_t floats, int rank)
      : gemm_(std::move(gemm)),
        input_(floats),
        output_(floats),
        a_(kProduct.m * kProduct.k),
        b_(kProduct.k * kProduct.n),
        c_(kProduct.m * kProduct.n) {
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

  void exchange(const kernels::CollectiveOp& exchange, size_t first) override {
    mpi_collective(exchange, &input_[first], &output_[first]);
  }
  void start_sum(size_t first, size_t floats) override {
    MPI_Iallreduce(&input_[first], &output_[first], static_cast<int>(floats), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD,
                   &requests_.emplace_back());
  }
  void send(size_t floats, int peer) override {
    MPI_Send(input_.data(), static_cast<int>(floats), MPI_FLOAT, peer, 0, MPI_COMM_WORLD);
  }
  void receive(size_t floats, int peer) override {
    MPI_Recv(output_.data(), static_cast<int>(floats), MPI_FLOAT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  void multiply() override {
    gemm_(kProduct.m, kProduct.n, kProduct.k, a_.data(), b_.data(), c_.data());
    // MPI moves messages only while it is called.
    int done = 0;
    if (!requests_.empty())
      MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
  }
  double product_flop() const override { return gemm_flop(kProduct); }
  std::string check_product() override {
    std::string problem = check_host_product(kProduct, a_.data(), b_.data(), c_.data());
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

/// Ranks that the launcher left the same cores take one each, spread evenly.
std::string bind_to_core(const World& world) {
  const Topology topology;
  const std::vector<unsigned> cores = topology.usable_cores();
  const std::vector<std::string> sets =
      World::all_texts(fmt::format("{} {}", cores.front(), cores.size()), world.local);
  const auto own = sets.begin() + world.local_rank;
  const auto sharing = static_cast<size_t>(std::count(sets.begin(), sets.end(), *own));
  if (sharing > cores.size()) return fmt::format("{} ranks share {} cores", sharing, cores.size());
  const unsigned core = cores[static_cast<size_t>(std::count(sets.begin(), own, *own)) * cores.size() / sharing];
  topology.pin_this_thread(core);
  return fmt::format("CPU {}", core);
}

}  // namespace

void mpi_collective(const kernels::CollectiveOp& exchange, const void* from, void* to) {
  const auto count = static_cast<int>(std::min(exchange.input(), exchange.output()));
  if (exchange.kind == kernels::Collective::allreduce) {
    MPI_Allreduce(from, to, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  } else if (exchange.kind == kernels::Collective::allgather) {
    MPI_Allgather(from, count, MPI_FLOAT, to, count, MPI_FLOAT, MPI_COMM_WORLD);
  } else {
    MPI_Reduce_scatter_block(from, to, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }
}

size_t agreed_capacity(double wanted_bytes, double own_room_bytes, int arrays) {
  const double room = -largest(-own_room_bytes) / arrays;
  while (wanted_bytes >= 2 * reports::kMiB && wanted_bytes > room) wanted_bytes /= 2;
  return static_cast<size_t>(wanted_bytes) / sizeof(float);
}

Placement place_on_host(const Job& job, const World& world) {
  Placement placement;
  placement.member.binding = bind_to_core(world);
  const std::vector<kernels::cpu::Blas> libraries = kernels::cpu::load_blas_libraries(1);
  world.require_none(libraries.empty() ? "no library for matrix products is installed. Install libopenblas-dev." : "",
                     false);
  const auto wanted =
      static_cast<double>(job.settings.bytes.value_or(by_mode(job.settings.mode, 8, 64, 256) * reports::kMiB));
  // MPI takes buffers of its own.
  const size_t floats = agreed_capacity(wanted, static_cast<double>(available_memory()) / world.local_size, 6);
  placement.backend = std::make_unique<HostBackend>(libraries.front().fp32, floats, world.rank);
  return placement;
}

}  // namespace bench::cluster
