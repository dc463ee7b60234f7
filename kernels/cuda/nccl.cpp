#include "kernels/cuda/nccl.h"

#include "kernels/common/dynamic_library.h"
#include "kernels/cuda/libraries.h"

namespace kernels::nccl {
namespace {

const DynamicLibrary& library() {
  static const DynamicLibrary loaded = cuda::load_nvidia_library({"libnccl.so.2"}, cuda::wheel_of("nccl"));
  return loaded;
}

/// From release 2.13 on, NCCL keeps its last warning, which names the cause.
std::string describe(int result) {
  auto* last_warning = library().find<const char*(Handle)>("ncclGetLastError");
  std::string warning;
  if (last_warning != nullptr) warning = last_warning(nullptr);
  if (warning.empty()) return library().get<const char*(int)>("ncclGetErrorString")(result);
  return warning.substr(0, warning.find('\n'));
}

/// An NCCL function that is looked up once, because a lookup takes longer than a small collective.
template <class... Arguments>
class Call {
 public:
  explicit Call(const char* name) : name_(name), function_(library().get<int(Arguments...)>(name)) {}

  void operator()(Arguments... arguments) const {
    if (const int result = function_(arguments...); result != kSuccess)
      throw NcclError(result, std::string(name_) + ": " + describe(result));
  }

 private:
  const char* name_;
  int (*function_)(Arguments...);
};

using Reduction = Call<const void*, void*, size_t, int, int, Handle, cudaStream_t>;

}  // namespace

std::string version() {
  int code = 0;
  Call<int*>("ncclGetVersion")(&code);
  const int major = code >= 10000 ? 10000 : 1000;
  return std::to_string(code / major) + "." + std::to_string(code % major / 100) + "." + std::to_string(code % 100);
}

UniqueId new_id() {
  UniqueId id{};
  Call<UniqueId*>("ncclGetUniqueId")(&id);
  return id;
}

void group(const std::function<void()>& calls) {
  static const Call<> start("ncclGroupStart");
  static const Call<> end("ncclGroupEnd");
  start();
  try {
    calls();
  } catch (const std::exception&) {
    // An open group would swallow every later call.
    end();
    throw;
  }
  end();
}

std::vector<Communicator> Communicator::for_devices(int devices) {
  std::vector<Handle> handles(static_cast<size_t>(devices));
  Call<Handle*, int, const int*>("ncclCommInitAll")(handles.data(), devices, nullptr);
  std::vector<Communicator> all;
  all.reserve(handles.size());
  for (Handle handle : handles) all.push_back(Communicator(handle));
  return all;
}

Communicator::Communicator(const UniqueId& id, int ranks, int rank) {
  Call<Handle*, int, UniqueId, int>("ncclCommInitRank")(&handle_, ranks, id, rank);
}

void Communicator::run(const CollectiveOp& op, const std::byte* from, std::byte* to, const cuda::Stream& stream) const {
  static const Reduction all_reduce("ncclAllReduce");
  static const Reduction reduce_scatter("ncclReduceScatter");
  static const Call<const void*, void*, size_t, int, Handle, cudaStream_t> all_gather("ncclAllGather");
  if (op.kind == Collective::allgather) {
    all_gather(from, to, op.input(), kFloat, handle_, stream.get());
  } else {
    (op.kind == Collective::allreduce ? all_reduce : reduce_scatter)(from, to, op.output(), kFloat, kSum, handle_,
                                                                     stream.get());
  }
}

void Communicator::send(const std::byte* from, size_t floats, int peer, const cuda::Stream& stream) const {
  static const Call<const void*, size_t, int, int, Handle, cudaStream_t> call("ncclSend");
  call(from, floats, kFloat, peer, handle_, stream.get());
}

void Communicator::receive(std::byte* to, size_t floats, int peer, const cuda::Stream& stream) const {
  static const Call<void*, size_t, int, int, Handle, cudaStream_t> call("ncclRecv");
  call(to, floats, kFloat, peer, handle_, stream.get());
}

}  // namespace kernels::nccl
