#include "bench/cluster/gpu_backend.h"

#include <algorithm>
#include <deque>

#include "bench/cluster/watchdog.h"
#include "bench/cuda/product.h"
#include "bench/worker/collective_sweep.h"
#include "kernels/cuda/nccl.h"

namespace bench::cluster {
namespace {

using namespace kernels::cuda;
using kernels::CollectiveOp;

// About a millisecond on a fast card.
constexpr Shape kProduct{4096, 4096, 4096};

/// The arrays and the products, whatever carries the data.
class GpuBackend : public Backend {
 public:
  GpuBackend(std::unique_ptr<gpu::Card> card, size_t floats, const World& world)
      : card_(std::move(card)), input_(floats * sizeof(float)), output_(input_.size()), host_(floats) {
    kernels::write_input(host_, static_cast<size_t>(world.rank));
    stream().upload(input_.data(), std::as_bytes(std::span(host_)));
    stream().wait();
  }

  size_t capacity() const override { return host_.size(); }
  void poison_output(size_t floats) override {
    stream().poison(output_.data(), floats * sizeof(float));
    stream().wait();
  }
  std::span<const float> output(size_t floats) override {
    wait();
    stream().download(std::as_writable_bytes(std::span(host_).first(floats)), output_.data());
    stream().wait();
    return std::span(host_).first(floats);
  }

  void multiply() override {
    product_.enqueue(0);
    stream().record(products_done_);
  }
  double product_flop() const override { return gemm_flop(kProduct); }
  std::string check_product() override {
    try {
      Measurement checked;
      product_.verify(checked);
    } catch (const WrongResult& error) {
      return error.what();
    }
    product_.poison_result();
    return "";
  }

  void wait() override {
    wait_for_products();
    stream().wait();
    beside_.wait();
  }

 protected:
  const Stream& stream() const { return card_->stream(); }
  std::byte* input_at(size_t first) const { return input_.data() + first * sizeof(float); }
  std::byte* output_at(size_t first) const { return output_.data() + first * sizeof(float); }

  /// They need no other rank, so a card that hangs here can be named.
  void wait_for_products() const {
    const OwnWork own;
    products_done_.wait();
  }

  /// A second stream, which from now on waits for the products so far.
  const Stream& beside_products() const {
    beside_.follow(products_done_);
    return beside_;
  }

 private:
  std::unique_ptr<gpu::Card> card_;
  DeviceBuffer input_, output_;
  std::vector<float> host_;
  Stream beside_;
  Event products_done_;
  BlasLt library_{card_->facts().compute_capability.value_or(0)};
  gpu::Product product_{*card_, library_, gpu::precision_named("fp16"), kProduct, 1};
};

kernels::nccl::UniqueId shared_id(const World& world) {
  kernels::nccl::UniqueId id = world.rank == 0 ? kernels::nccl::new_id() : kernels::nccl::UniqueId{};
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  return id;
}

class NcclBackend : public GpuBackend {
 public:
  NcclBackend(std::unique_ptr<gpu::Card> card, size_t floats, const World& world)
      : GpuBackend(std::move(card), floats, world),
        communicator_(shared_id(world), world.size, world.rank),
        ranks_(static_cast<size_t>(world.size)) {}

  void exchange(const CollectiveOp& exchange, size_t first) override {
    communicator_.run(exchange, input_at(first), output_at(first), stream());
  }
  void start_sum(size_t first, size_t floats) override {
    communicator_.run({kernels::Collective::allreduce, floats, ranks_}, input_at(first), output_at(first),
                      beside_products());
  }
  void send(size_t floats, int peer) override { communicator_.send(input_at(0), floats, peer, stream()); }
  void receive(size_t floats, int peer) override { communicator_.receive(output_at(0), floats, peer, stream()); }

 private:
  kernels::nccl::Communicator communicator_;
  size_t ranks_;
};

/// MPI gets pinned copies, or if it is CUDA-aware, the card's own memory. Sums that overlap are always staged, because
/// Open MPI 4 has no CUDA support in its non-blocking collectives.
class MpiBackend : public GpuBackend {
 public:
  MpiBackend(std::unique_ptr<gpu::Card> card, size_t floats, const World& world, bool cuda_aware)
      : GpuBackend(std::move(card), floats, world),
        cuda_aware_(cuda_aware),
        outbound_(floats * sizeof(float)),
        inbound_(floats * sizeof(float)) {}

  void exchange(const CollectiveOp& exchange, size_t first) override {
    const void* from = source(first, exchange.input());
    mpi_collective(exchange, from, target(first));
    deliver(first, exchange.output());
  }
  void send(size_t floats, int peer) override {
    MPI_Send(source(0, floats), static_cast<int>(floats), MPI_FLOAT, peer, 0, MPI_COMM_WORLD);
  }
  void receive(size_t floats, int peer) override {
    stream().wait();
    MPI_Recv(target(0), static_cast<int>(floats), MPI_FLOAT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    deliver(0, floats);
  }

  void start_sum(size_t first, size_t floats) override {
    if (events_.size() == sums_.size()) events_.emplace_back();
    const Stream& beside = beside_products();
    beside.download(part(outbound_, first, floats), input_at(first));
    beside.record(events_[sums_.size()]);
    sums_.push_back({first, floats});
  }

  /// Drives each sum through its three stages, so that one's copies overlap another's messages.
  void wait() override {
    for (size_t started = 0, ended = 0; ended < sums_.size();) {
      if (started == ended) {
        const OwnWork own;
        events_[started].wait();
      }
      if (started < sums_.size() && events_[started].has_happened()) {
        Sum& sum = sums_[started++];
        MPI_Iallreduce(part(outbound_, sum.first, sum.floats).data(), part(inbound_, sum.first, sum.floats).data(),
                       static_cast<int>(sum.floats), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &sum.request);
      }
      int done = 0;
      if (ended < started) MPI_Test(&sums_[ended].request, &done, MPI_STATUS_IGNORE);
      if (done == 0) continue;
      const Sum& sum = sums_[ended++];
      uploads_.upload(output_at(sum.first), part(inbound_, sum.first, sum.floats));
    }
    sums_.clear();
    uploads_.wait();
    GpuBackend::wait();
  }

 private:
  struct Sum {
    size_t first = 0;
    size_t floats = 0;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static std::span<std::byte> part(const PinnedBuffer& buffer, size_t first, size_t floats) {
    return buffer.bytes().subspan(first * sizeof(float), floats * sizeof(float));
  }

  /// Waits for the card, which also frees the inbound buffer.
  const void* source(size_t first, size_t floats) const {
    const OwnWork own;
    if (!cuda_aware_) stream().download(part(outbound_, first, floats), input_at(first));
    stream().wait();
    return cuda_aware_ ? input_at(first) : part(outbound_, first, floats).data();
  }
  void* target(size_t first) const { return cuda_aware_ ? output_at(first) : part(inbound_, first, 0).data(); }
  void deliver(size_t first, size_t floats) const {
    if (!cuda_aware_) stream().upload(output_at(first), part(inbound_, first, floats));
  }

  bool cuda_aware_;
  PinnedBuffer outbound_, inbound_;
  Stream uploads_;
  std::vector<Sum> sums_;
  std::deque<Event> events_;
};

/// Throws Refusal if NCCL cannot connect the ranks, which it does in their first exchange.
std::unique_ptr<Backend> start_nccl(std::unique_ptr<gpu::Card> card, size_t floats, const World& world) {
  std::unique_ptr<Backend> backend;
  std::string problem;
  try {
    backend = std::make_unique<NcclBackend>(std::move(card), floats, world);
    const auto ranks = static_cast<size_t>(world.size);
    backend->exchange({kernels::Collective::allreduce, ranks, ranks}, 0);
    backend->wait();
  } catch (const kernels::nccl::NcclError& error) {
    // A card's own fault lasts, and throws here.
    Stream().wait();
    const reports::Finding finding = failed_nccl_finding(error.what());
    problem = finding.message + " " + finding.remedy + " --transport staged does without it.";
  }
  world.require_none(problem, false);
  return backend;
}

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(std::unique_ptr<gpu::Card> card, Transport transport, size_t floats,
                                          const World& world) {
  if (transport == Transport::nccl) return start_nccl(std::move(card), floats, world);
  return std::make_unique<MpiBackend>(std::move(card), floats, world, transport == Transport::cuda_mpi);
}

}  // namespace bench::cluster
