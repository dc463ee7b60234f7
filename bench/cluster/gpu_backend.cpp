#include "bench/cluster/gpu_backend.h"

#include <algorithm>
#include <deque>

#include "bench/cluster/watchdog.h"
#include "bench/cuda/device_gemm.h"
#include "bench/worker/collective_sweep.h"
#include "kernels/cuda/nccl.h"

namespace bench::cluster {
namespace {

using namespace kernels::cuda;
using kernels::CollectiveOp;

// About a millisecond on a fast card.
constexpr Shape kGemmShape{4096, 4096, 4096};

/// The buffers and the GEMMs, which are the same for every transport.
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

  void run_gemm() override {
    gemm_.enqueue(0);
    stream().record(gemms_done_);
  }
  double flop_per_gemm() const override { return gemm_flop(kGemmShape); }
  std::string check_gemm() override {
    try {
      Measurement checked;
      gemm_.verify(checked);
    } catch (const WrongResult& error) {
      return error.what();
    }
    gemm_.poison_result();
    return "";
  }

  void wait() override {
    wait_for_gemms();
    stream().wait();
    overlap_stream_.wait();
  }

 protected:
  const Stream& stream() const { return card_->stream(); }
  std::byte* input_at(size_t first) const { return input_.data() + first * sizeof(float); }
  std::byte* output_at(size_t first) const { return output_.data() + first * sizeof(float); }

  /// GEMMs need no other rank, so a hang here is this card's fault.
  void wait_for_gemms() const {
    const LocalWork local;
    gemms_done_.wait();
  }

  /// A second stream, which from now on waits for the GEMMs queued so far.
  const Stream& overlap_stream() const {
    overlap_stream_.wait_for_event(gemms_done_);
    return overlap_stream_;
  }

 private:
  std::unique_ptr<gpu::Card> card_;
  DeviceBuffer input_, output_;
  std::vector<float> host_;
  Stream overlap_stream_;
  Event gemms_done_;
  BlasLt library_{card_->facts().compute_capability.value_or(0)};
  gpu::DeviceGemm gemm_{*card_, library_, gpu::precision_named("fp16"), kGemmShape, 1};
};

kernels::nccl::UniqueId shared_id(const World& world) {
  kernels::nccl::UniqueId id{};
  if (world.rank == 0) id = kernels::nccl::new_id();
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  return id;
}

class NcclBackend : public GpuBackend {
 public:
  NcclBackend(std::unique_ptr<gpu::Card> card, size_t floats, const World& world)
      : GpuBackend(std::move(card), floats, world),
        communicator_(shared_id(world), world.size, world.rank),
        ranks_(static_cast<size_t>(world.size)) {}

  void run_collective(const CollectiveOp& op, size_t first) override {
    communicator_.run(op, input_at(first), output_at(first), stream());
  }
  void start_allreduce(size_t first, size_t floats) override {
    communicator_.run({kernels::Collective::allreduce, floats, ranks_}, input_at(first), output_at(first),
                      overlap_stream());
  }
  void send(size_t floats, int peer) override { communicator_.send(input_at(0), floats, peer, stream()); }
  void receive(size_t floats, int peer) override { communicator_.receive(output_at(0), floats, peer, stream()); }

 private:
  kernels::nccl::Communicator communicator_;
  size_t ranks_;
};

/// Stages data through pinned host memory, unless MPI is CUDA-aware. Overlapped all-reduces are always staged, because
/// Open MPI 4 has no CUDA support in its non-blocking collectives.
class MpiBackend : public GpuBackend {
 public:
  MpiBackend(std::unique_ptr<gpu::Card> card, size_t floats, const World& world, bool cuda_aware)
      : GpuBackend(std::move(card), floats, world),
        cuda_aware_(cuda_aware),
        outbound_(floats * sizeof(float)),
        inbound_(floats * sizeof(float)) {}

  void run_collective(const CollectiveOp& op, size_t first) override {
    const void* from = stage_for_sending(first, op.input());
    mpi_collective(op, from, receive_buffer(first));
    upload_received(first, op.output());
  }
  void send(size_t floats, int peer) override {
    MPI_Send(stage_for_sending(0, floats), static_cast<int>(floats), MPI_FLOAT, peer, 0, MPI_COMM_WORLD);
  }
  void receive(size_t floats, int peer) override {
    stream().wait();
    MPI_Recv(receive_buffer(0), static_cast<int>(floats), MPI_FLOAT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    upload_received(0, floats);
  }

  void start_allreduce(size_t first, size_t floats) override {
    if (events_.size() == allreduces_.size()) events_.emplace_back();
    const Stream& overlap = overlap_stream();
    overlap.download(part(outbound_, first, floats), input_at(first));
    overlap.record(events_[allreduces_.size()]);
    allreduces_.push_back({first, floats});
  }

  /// Takes each all-reduce through download, MPI and upload, so that the copies of one overlap the messages of another.
  void wait() override {
    for (size_t started = 0, ended = 0; ended < allreduces_.size();) {
      if (started == ended) {
        const LocalWork local;
        events_[started].wait();
      }
      if (started < allreduces_.size() && events_[started].is_complete()) {
        Allreduce& allreduce = allreduces_[started++];
        MPI_Iallreduce(part(outbound_, allreduce.first, allreduce.floats).data(),
                       part(inbound_, allreduce.first, allreduce.floats).data(), static_cast<int>(allreduce.floats),
                       MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &allreduce.request);
      }
      int done = 0;
      if (ended < started) MPI_Test(&allreduces_[ended].request, &done, MPI_STATUS_IGNORE);
      if (done == 0) continue;
      const Allreduce& allreduce = allreduces_[ended++];
      uploads_.upload(output_at(allreduce.first), part(inbound_, allreduce.first, allreduce.floats));
    }
    allreduces_.clear();
    uploads_.wait();
    GpuBackend::wait();
  }

 private:
  struct Allreduce {
    size_t first = 0;
    size_t floats = 0;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static std::span<std::byte> part(const PinnedBuffer& buffer, size_t first, size_t floats) {
    return buffer.bytes().subspan(first * sizeof(float), floats * sizeof(float));
  }

  /// The address for MPI to send from. It waits for the GPU, which also frees the inbound buffer.
  const void* stage_for_sending(size_t first, size_t floats) const {
    const LocalWork local;
    if (!cuda_aware_) stream().download(part(outbound_, first, floats), input_at(first));
    stream().wait();
    if (cuda_aware_) return input_at(first);
    return part(outbound_, first, floats).data();
  }
  void* receive_buffer(size_t first) const { return cuda_aware_ ? output_at(first) : part(inbound_, first, 0).data(); }
  void upload_received(size_t first, size_t floats) const {
    if (!cuda_aware_) stream().upload(output_at(first), part(inbound_, first, floats));
  }

  bool cuda_aware_;
  PinnedBuffer outbound_, inbound_;
  Stream uploads_;
  std::vector<Allreduce> allreduces_;
  std::deque<Event> events_;
};

/// Throws StartupError if NCCL cannot connect the ranks, which it does in their first collective.
std::unique_ptr<Backend> start_nccl(std::unique_ptr<gpu::Card> card, size_t floats, const World& world) {
  std::unique_ptr<Backend> backend;
  std::string problem;
  try {
    backend = std::make_unique<NcclBackend>(std::move(card), floats, world);
    const auto ranks = static_cast<size_t>(world.size);
    backend->run_collective({kernels::Collective::allreduce, ranks, ranks}, 0);
    backend->wait();
  } catch (const kernels::nccl::NcclError& error) {
    // If the card itself has failed, its CUDA error is sticky, and this throws it.
    Stream().wait();
    const reports::Finding finding = failed_nccl_finding(error.what());
    problem = finding.message + " " + finding.remedy + " --transport staged does without it.";
  }
  world.throw_if_any(problem);
  return backend;
}

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(std::unique_ptr<gpu::Card> card, Transport transport, size_t floats,
                                          const World& world) {
  if (transport == Transport::nccl) return start_nccl(std::move(card), floats, world);
  return std::make_unique<MpiBackend>(std::move(card), floats, world, transport == Transport::cuda_mpi);
}

}  // namespace bench::cluster
