#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/common/dynamic_library.h"

namespace kernels::cuda {

/// Folders off the loader's path that may have NVIDIA's libraries: toolkits, and wheels in Python environments.
std::vector<std::filesystem::path> library_folders();

/// Loads the first of the names that the loader or those folders have. Throws Unavailable, which says to install
/// `wheel`.
DynamicLibrary load_nvidia_library(const std::vector<std::string>& names, const std::string& wheel,
                                   const DynamicLibrary::VersionCheck& check_version = {});

/// The same for cuBLASLt of one of these major versions of CUDA, at `min_version` or later (as in 120804).
DynamicLibrary load_cublaslt(const std::vector<size_t>& majors, size_t min_version = 0);

/// "12.8.4" for 120804.
std::string cublas_version_text(size_t version);

}  // namespace kernels::cuda
