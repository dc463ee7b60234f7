#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/dynamic_library.h"

namespace kernels::cuda {

/// Where NVIDIA's libraries may lie unknown to the loader: in toolkits, and in the wheels of Python environments.
std::vector<std::filesystem::path> library_folders();

/// Loads the first of the names that the loader or those folders have. Throws Unavailable, which says to install
/// `wheel`.
DynamicLibrary load_nvidia_library(const std::vector<std::string>& names, const std::string& wheel);

/// The same for cuBLASLt of a major version of CUDA.
DynamicLibrary load_cublaslt(size_t major);

}  // namespace kernels::cuda
