// Stands in for libcublasLt, and enforces the rules of the cuBLAS manual's cublasLtMatmul section.

#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "tests/sim/memory.h"
#include "tests/sim/product.h"

using namespace sim;

namespace {

struct Description {
  cublasComputeType_t compute;
  cudaDataType scale;
  int32_t transpose_a = CUBLAS_OP_N;
  int32_t transpose_b = CUBLAS_OP_N;
  /// Of A and of B.
  std::array<int32_t, 2> scale_modes{};
  std::array<const void*, 2> scales{};
};

// CUDA 12.8 brought these.
constexpr int kScaleModeA = 31;
constexpr int kScaleModeB = 32;
constexpr int32_t kE4m3For16 = 1;
constexpr int32_t kE8m0For32 = 2;

struct Preference {
  uint64_t workspace_bytes = 0;
};

struct Combination {
  const char* precision;
  cudaDataType input, output;
  cublasComputeType_t compute;
  cudaDataType scale;
  double least_capability;
  int32_t scale_mode = 0;
};

constexpr std::array<Combination, 9> kCombinations{
    {{"fp64", CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, CUDA_R_64F, 0},
     {"fp32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, CUDA_R_32F, 0},
     {"tf32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, 8},
     {"fp16", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F, CUDA_R_32F, 5},
     {"bf16", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F, 8},
     {"fp8", CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F, 8.9},
     {"fp8", CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F, 10, kE8m0For32},
     {"fp4", kE2m1, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F, 10, kE4m3For16},
     {"int8", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, CUDA_R_32I, 7.2}}};

// The fastest algorithm is not the first, and needs workspace, as is often so on hardware.
struct Algorithm {
  double share;
  uint64_t workspace_bytes;
};
constexpr std::array<Algorithm, 4> kAlgorithms{{{0.8, 0}, {1, 32 << 20}, {0.9, 0}, {0.6, 0}}};
constexpr uint64_t kAlgorithmMark = 0x516D;

[[noreturn]] void refuse(cublasStatus_t status, const std::string& problem) {
  complain(problem);
  throw status;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

template <class Body>
cublasStatus_t library_call(Body body) {
  const std::lock_guard lock(machine().mutex);
  try {
    body();
    return CUBLAS_STATUS_SUCCESS;
  } catch (const cublasStatus_t& status) {
    return status;
  } catch (const Failure&) {
    return CUBLAS_STATUS_EXECUTION_FAILED;
  }
}

template <class T>
void set_attribute(T& attribute, const void* value, size_t bytes) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some attributes are pointers
  if (bytes != sizeof attribute) refuse(CUBLAS_STATUS_INVALID_VALUE, "an attribute has the wrong size");
  std::memcpy(static_cast<void*>(&attribute), value, bytes);
}

template <class Handle, class T>
cublasStatus_t create(Handle* handle, T value) {
  *handle = reinterpret_cast<Handle>(new T(value));
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t destroy(void* handle) {
  delete static_cast<T*>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

struct Problem {
  Problem(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t of_a, cublasLtMatrixLayout_t of_b,
          cublasLtMatrixLayout_t of_d)
      : description(*reinterpret_cast<Description*>(operation)),
        a(*reinterpret_cast<Matrix*>(of_a)),
        b(*reinterpret_cast<Matrix*>(of_b)),
        d(*reinterpret_cast<Matrix*>(of_d)) {
    if (machine().sticky != cudaSuccess) throw Failure{machine().sticky};
    a.transposed = description.transpose_a == CUBLAS_OP_T;
    b.transposed = description.transpose_b == CUBLAS_OP_T;
    if (a.height() != d.rows || b.width() != d.columns || a.width() != b.height())
      refuse(CUBLAS_STATUS_INVALID_VALUE, "the matrices' sizes do not agree");
    const auto* found = std::ranges::find_if(kCombinations, [&](const Combination& c) {
      return c.input == a.type && c.input == b.type && c.output == d.type && c.compute == description.compute &&
             c.scale == description.scale && description.scale_modes == std::array{c.scale_mode, c.scale_mode};
    });
    if (found == kCombinations.end())
      refuse(CUBLAS_STATUS_NOT_SUPPORTED, "the manual lists no such combination of types");
    if (current_device().card.spec.compute_capability < found->least_capability)
      throw CUBLAS_STATUS_NOT_SUPPORTED;  // NOLINT(misc-throw-by-value-catch-by-reference)
    precision = found->precision;
    if (bits_of(a.type) <= 8) check_narrow_layout();
    if (found->scale_mode != 0 && std::ranges::count(description.scales, nullptr) > 0)
      refuse(CUBLAS_STATUS_INVALID_VALUE, "block scaling needs the scales of A and B");
  }

  void check_narrow_layout() const {
    if (!a.transposed || b.transposed) refuse(CUBLAS_STATUS_NOT_SUPPORTED, precision + " needs the TN layout");
    const int64_t unit = precision == "int8" ? 4 : 16;
    for (const Matrix& matrix : {a, b, d}) {
      if (matrix.rows * bits_of(matrix.type) % (8 * unit) != 0 ||
          matrix.leading * bits_of(matrix.type) % (8 * unit) != 0) {
        refuse(CUBLAS_STATUS_NOT_SUPPORTED,
               precision + " needs dimensions aligned to " + std::to_string(unit) + " bytes");
      }
    }
  }

  /// The scale that all blocks of A, or of B, share.
  double block_scale(size_t operand) const {
    const int32_t mode = description.scale_modes.at(operand);
    if (mode == 0) return 1;
    // Tiles of 128 rows by 4 blocks, and always whole ones.
    const int64_t blocks = a.width() / (mode == kE4m3For16 ? 16 : 32);
    const auto bytes =
        static_cast<size_t>(((operand == 0 ? d.rows : d.columns) + 127) / 128 * ((blocks + 3) / 4) * 512);
    const Location place = require_device(description.scales.at(operand), bytes, "the block scales");
    const std::byte* scales = place.allocation->read(place.offset, bytes);
    // Every product of a batch brings the same scales.
    static std::array<std::pair<std::weak_ptr<Allocation>, uint64_t>, 2> checked;
    auto& [array, version] = checked.at(operand);
    if ((array.lock() != place.allocation || version != place.allocation->version()) &&
        std::memcmp(scales, scales + 1, bytes - 1) != 0)
      refuse(CUBLAS_STATUS_NOT_SUPPORTED, "the simulator needs all blocks of a matrix to have one scale");
    checked.at(operand) = {place.allocation, place.allocation->version()};
    return mode == kE4m3For16 ? read_number(CUDA_R_8F_E4M3, scales) : std::ldexp(1, static_cast<int>(*scales) - 127);
  }

  Description description;
  Matrix a, b, d;
  std::string precision;
};

}  // namespace

extern "C" {

size_t cublasLtGetVersion() { return machine().scenario.cublas_version.value_or(CUBLAS_VERSION); }

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create(handle, current_ordinal()); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy<int>(handle); }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation, cublasComputeType_t compute,
                                        cudaDataType scale) {
  return create(operation, Description{compute, scale});
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) { return destroy<Description>(operation); }

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t bytes) {
  return library_call([&] {
    auto& description = *reinterpret_cast<Description*>(operation);
    if (attribute == CUBLASLT_MATMUL_DESC_TRANSA) return set_attribute(description.transpose_a, value, bytes);
    if (attribute == CUBLASLT_MATMUL_DESC_TRANSB) return set_attribute(description.transpose_b, value, bytes);
    if (attribute == CUBLASLT_MATMUL_DESC_A_SCALE_POINTER) return set_attribute(description.scales[0], value, bytes);
    if (attribute == CUBLASLT_MATMUL_DESC_B_SCALE_POINTER) return set_attribute(description.scales[1], value, bytes);
    if (attribute == kScaleModeA) return set_attribute(description.scale_modes[0], value, bytes);
    if (attribute == kScaleModeB) return set_attribute(description.scale_modes[1], value, bytes);
    refuse(CUBLAS_STATUS_NOT_SUPPORTED, "the simulator does not know this attribute");
  });
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  return library_call([&] {
    const Matrix matrix{type, static_cast<int64_t>(rows), static_cast<int64_t>(columns), leading};
    if (matrix.rows < 1 || matrix.columns < 1 || leading < matrix.rows)
      refuse(CUBLAS_STATUS_INVALID_VALUE, "a layout is empty, or its leading dimension is too small");
    create(layout, matrix);
  });
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) { return destroy<Matrix>(layout); }

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return create(preference, Preference{});
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy<Preference>(preference);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute, const void* value,
                                                    size_t bytes) {
  return library_call([&] {
    if (attribute != CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
      refuse(CUBLAS_STATUS_NOT_SUPPORTED, "the simulator does not know this attribute");
    set_attribute(reinterpret_cast<Preference*>(preference)->workspace_bytes, value, bytes);
  });
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int most,
                                              cublasLtMatmulHeuristicResult_t* results, int* found) {
  return library_call([&] {
    const Problem checked(operation, a, b, d);
    *found = 0;
    for (size_t i = 0; i < kAlgorithms.size() && *found < most; ++i) {
      if (kAlgorithms.at(i).workspace_bytes > reinterpret_cast<Preference*>(preference)->workspace_bytes) continue;
      results[(*found)++] = {{{kAlgorithmMark, i}}, kAlgorithms.at(i).workspace_bytes, CUBLAS_STATUS_SUCCESS};
    }
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t of_a, const void* b, cublasLtMatrixLayout_t of_b,
                              const void* beta, const void* /*c*/, cublasLtMatrixLayout_t /*of_c*/, void* d,
                              cublasLtMatrixLayout_t of_d, const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  return library_call([&] {
    Problem problem(operation, of_a, of_b, of_d);
    if (algorithm == nullptr || algorithm->data[0] != kAlgorithmMark)
      refuse(CUBLAS_STATUS_INVALID_VALUE, "the algorithm did not come from the heuristic");
    const Algorithm& chosen = kAlgorithms.at(algorithm->data[1]);
    if (workspace_bytes < chosen.workspace_bytes)
      refuse(CUBLAS_STATUS_INVALID_VALUE, "the workspace is smaller than was promised");
    if (workspace_bytes > 0) require_device(workspace, workspace_bytes, "the workspace");
    // The heuristic assumes this alignment unless told otherwise.
    for (const void* pointer : {a, b, static_cast<const void*>(d), static_cast<const void*>(workspace)}) {
      if (reinterpret_cast<uintptr_t>(pointer) % 256 != 0)
        refuse(CUBLAS_STATUS_NOT_SUPPORTED, "a matrix or the workspace is not aligned to 256 bytes");
    }
    if (read_number(problem.description.scale, beta) != 0)
      refuse(CUBLAS_STATUS_NOT_SUPPORTED, "the simulator needs a beta of zero");
    problem.a.data = a;
    problem.b.data = b;
    problem.d.data = d;
    enqueue_product(launch_stream(stream), problem.a, problem.b, problem.d,
                    read_number(problem.description.scale, alpha) * problem.block_scale(0) * problem.block_scale(1),
                    problem.precision, chosen.share);
  });
}

}  // extern "C"
