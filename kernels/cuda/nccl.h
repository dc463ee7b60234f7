#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/common/collective.h"
#include "kernels/cuda/nccl_api.h"
#include "kernels/cuda/runtime.h"

// NCCL, loaded on demand. Whatever needs the library throws Unavailable if it is missing.
namespace kernels::nccl {

class NcclError : public std::runtime_error {
 public:
  NcclError(int result, const std::string& message) : std::runtime_error(message), result_(result) {}
  /// The other errors are those of sockets, shared memory and settings.
  bool comes_from_cuda() const { return result_ == kCudaError; }

 private:
  int result_;
};

/// "2.28.9".
std::string version();

UniqueId new_id();

/// Makes the calls one operation, as a thread that drives several cards must.
void group(const std::function<void()>& calls);

/// One card's rank in an NCCL communicator. Calls only queue work. It is never destroyed, because that waits for the
/// other ranks, which may be gone.
class Communicator {
 public:
  /// One for each of the process's first `devices`.
  static std::vector<Communicator> for_devices(int devices);
  /// For the current device. Every rank must call it.
  Communicator(const UniqueId& id, int ranks, int rank);

  void run(const CollectiveOp& op, const std::byte* from, std::byte* to, const cuda::Stream& stream) const;
  void send(const std::byte* from, size_t floats, int peer, const cuda::Stream& stream) const;
  void receive(std::byte* to, size_t floats, int peer, const cuda::Stream& stream) const;

 private:
  explicit Communicator(Handle handle) : handle_(handle) {}

  Handle handle_ = nullptr;
};

}  // namespace kernels::nccl
