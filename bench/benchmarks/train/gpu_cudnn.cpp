#include "bench/benchmarks/train/gpu_cudnn.h"

#include <fmt/core.h>

#include "kernels/common/errors.h"

namespace bench::gpu::cudnn {

const Api& api() {
  static const Api functions;
  return functions;
}

void require(int status, const char* what) {
  if (status == kSuccess) return;
  // cuDNN 8 and 9 number their errors differently, but use the same names.
  const std::string name = api().GetErrorString(status);
  const std::string message = fmt::format("cuDNN's {}: {}", what, name);
  for (const char* missing : {"NOT_SUPPORTED", "ALLOC", "MISMATCH", "SUBLIBRARY", "NOT_INITIALIZED"}) {
    if (name.find(missing) != std::string::npos) throw kernels::Unavailable(message);
  }
  throw std::runtime_error(message);
}

Owned make(Create* create, Destroy* destroy) {
  Object object = nullptr;
  require(create(&object), "setup");
  return {object, destroy};
}

std::string library_name() {
  const size_t code = api().GetVersion();
  const size_t major = code >= 90000 ? 10000 : 1000;
  return fmt::format("cuDNN {}.{}.{}", code / major, code % major / 100, code % 100);
}

void require_usable_cudnn(const Card& card) {
  // On a card that it no longer supports, cuDNN fails as it would on a broken one.
  if (api().GetVersion() >= 91100 && card.facts().compute_capability < 7.5)
    throw kernels::Unavailable(library_name() + " no longer supports this card, which needs 9.10 or earlier");
  // cuDNN loads its own CUDA's cuBLASLt by name, and aborts if the loader does not know it.
  kernels::cuda::load_cublaslt({api().GetCudartVersion() / 1000});
}

}  // namespace bench::gpu::cudnn
