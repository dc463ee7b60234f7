#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "bench/cuda/card.h"
#include "kernels/cuda/cudnn_api.h"
#include "kernels/cuda/libraries.h"

// cuDNN, loaded on demand.
namespace bench::gpu::cudnn {

using namespace kernels::cudnn;

struct Api {
  kernels::DynamicLibrary library =
      kernels::cuda::load_nvidia_library({"libcudnn.so.9", "libcudnn.so.8"}, kernels::cuda::wheel_of("cudnn"));
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define CUDNN_MEMBER(name, ...) std::add_pointer_t<__VA_ARGS__> name = library.get<__VA_ARGS__>("cudnn" #name);
  CUDNN_FUNCTIONS(CUDNN_MEMBER)
#undef CUDNN_MEMBER
};

/// Throws Unavailable if the library is missing.
const Api& api();

/// Throws Unavailable if the status means that something is unsupported or missing, and otherwise runtime_error.
void require(int status, const char* what);

/// A handle or a descriptor that destroys itself.
using Owned = std::shared_ptr<void>;
Owned make(Create* create, Destroy* destroy);

/// "cuDNN 9.10.2".
std::string library_name();

/// Throws Unavailable unless cuDNN is installed and can run on the card.
void require_usable_cudnn(const Card& card);

}  // namespace bench::gpu::cudnn
