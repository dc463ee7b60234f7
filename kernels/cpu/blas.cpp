#include "kernels/cpu/blas.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <sstream>
#include <string_view>

#include "kernels/common/dynamic_library.h"
#include "kernels/common/errors.h"

namespace kernels::cpu {
namespace {

Blas load_onednn() {
  // These two calls are the same in oneDNN 1, 2 and 3.
  struct Version {
    int major, minor, patch;
  };
  using Sgemm = int(char, char, int64_t, int64_t, int64_t, float, const float*, int64_t, const float*, int64_t, float,
                    float*, int64_t);
  const DynamicLibrary library({"libdnnl.so.3", "libdnnl.so.2", "libdnnl.so.1"});
  const Version* version = library.get<const Version*()>("dnnl_version")();
  Sgemm* sgemm = library.get<Sgemm>("dnnl_sgemm");
  return {"oneDNN " + std::to_string(version->major) + "." + std::to_string(version->minor) + "." +
              std::to_string(version->patch),
          [sgemm](int m, int n, int k, const float* a, const float* b, float* c) {
            if (sgemm('N', 'N', m, n, k, 1, a, k, b, n, 0, c, n) != 0)
              throw Unavailable("oneDNN could not run this GEMM");
          }};
}

template <class T>
Gemm<T> cblas_gemm(const DynamicLibrary& library, const char* name) {
  constexpr int kRowMajor = 101;
  constexpr int kNoTranspose = 111;
  auto* gemm = library.get<void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int)>(name);
  return [gemm](int m, int n, int k, const T* a, const T* b, T* c) {
    gemm(kRowMajor, kNoTranspose, kNoTranspose, m, n, k, 1, a, k, b, n, 0, c, n);
  };
}

/// OpenBLAS silently uses narrow SIMD kernels if it is older than the CPU, or if a container image has set
/// OPENBLAS_CORETYPE to be safe. Returns the core type that it should use in place of `core`, or null.
const char* better_core_than([[maybe_unused]] std::string_view core) {
#ifdef __x86_64__
  const auto is_one_of = [core](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, core) > 0;
  };
  const bool uses_sse = is_one_of({"Prescott", "Katmai", "Barcelona", "Unknown"});
  const bool uses_avx2 = is_one_of({"Haswell", "Zen"});
  const bool has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (has_avx512 && (uses_sse || uses_avx2)) return "SkylakeX";
  if (has_avx2 && uses_sse) return "Haswell";
#endif
  return nullptr;
}

Blas load_openblas() {
  const std::vector<std::string> names{"libopenblas.so.0"};
  DynamicLibrary library(names);
  if (const char* core = better_core_than(library.get<const char*()>("openblas_get_corename")())) {
    // The choice is made once, when the library loads.
    library.unload();
    setenv("OPENBLAS_CORETYPE", core, /*replace=*/1);
    library = DynamicLibrary(names);
  }
  std::istringstream configuration(library.get<const char*()>("openblas_get_config")());
  std::string name;
  std::string version;
  configuration >> name >> version;
  return {"OpenBLAS " + version + " (" + library.get<const char*()>("openblas_get_corename")() + ")",
          cblas_gemm<float>(library, "cblas_sgemm"), cblas_gemm<double>(library, "cblas_dgemm")};
}

}  // namespace

std::vector<Blas> load_blas_libraries(int threads) {
  for (const char* variable : {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"})
    setenv(variable, std::to_string(threads).c_str(), 1);
  std::vector<Blas> libraries;
  for (const auto load : {load_openblas, load_onednn}) {
    try {
      libraries.push_back(load());
    } catch (const Unavailable&) {
      continue;
    }
  }
  return libraries;
}

}  // namespace kernels::cpu
