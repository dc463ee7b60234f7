#include "kernels/cuda/matmul.h"

#include <array>
#include <cmath>

#include "kernels/common/dynamic_library.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/elements.h"
#include "kernels/cuda/libraries.h"

namespace kernels::cuda {
namespace {

// What the cuBLAS manual advises for Hopper and later; older cards use less of it.
constexpr uint64_t kWorkspaceBytes = uint64_t{32} << 20U;
constexpr const char* kUnsupported = "cuBLASLt does not support this GEMM on this card";

// Headers before CUDA 12.8 lack these, and the library that is found at run time may have them.
constexpr auto kScaleModeA = static_cast<cublasLtMatmulDescAttributes_t>(31);
constexpr auto kScaleModeB = static_cast<cublasLtMatmulDescAttributes_t>(32);
#if CUDART_VERSION >= 12080
static_assert(kScaleModeA == CUBLASLT_MATMUL_DESC_A_SCALE_MODE && kScaleModeB == CUBLASLT_MATMUL_DESC_B_SCALE_MODE);
static_assert(static_cast<int32_t>(BlockScale::e4m3_for_16) == CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3);
static_assert(static_cast<int32_t>(BlockScale::e8m0_for_32) == CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0);
static_assert(kFp4 == CUDA_R_4F_E2M1);
#endif

/// cuBLASLt carries its own CUDA runtime, so only the driver and the card limit the choice.
DynamicLibrary load_for(double capability) {
  constexpr size_t kFirstForBlackwell = 120800;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  // CUDA 13 has dropped the cards before Turing.
  const bool can_run_13 = driver >= 13000 && capability >= 7.5;
  const size_t min_version = capability >= 10 ? kFirstForBlackwell : 0;
  if (can_run_13) return load_cublaslt({13, 12}, min_version);
  return load_cublaslt({12}, min_version);
}

void check(cublasStatus_t status, const std::string& call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) {
    throw Unavailable(kUnsupported);
  }
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw Unavailable("not enough free memory for cuBLASLt");
  throw std::runtime_error(call + " failed with cuBLAS status " + std::to_string(status));
}

int64_t rounded_up(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }

std::byte encoded_scale(BlockScale kind, double scale) {
  constexpr int kExponentBias = 127;
  if (kind == BlockScale::e8m0_for_32) return static_cast<std::byte>(kExponentBias + std::ilogb(scale));
  std::byte encoded{};
  encode_element(CUDA_R_8F_E4M3, scale, &encoded);
  return encoded;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define CUBLASLT_FUNCTION(name) decltype(cublasLt##name)* name = library.get<decltype(cublasLt##name)>("cublasLt" #name)

struct BlasLt::Api {
  DynamicLibrary library;
  CUBLASLT_FUNCTION(Create);
  CUBLASLT_FUNCTION(Destroy);
  CUBLASLT_FUNCTION(GetVersion);
  CUBLASLT_FUNCTION(MatmulDescCreate);
  CUBLASLT_FUNCTION(MatmulDescDestroy);
  CUBLASLT_FUNCTION(MatmulDescSetAttribute);
  CUBLASLT_FUNCTION(MatrixLayoutCreate);
  CUBLASLT_FUNCTION(MatrixLayoutDestroy);
  CUBLASLT_FUNCTION(MatmulPreferenceCreate);
  CUBLASLT_FUNCTION(MatmulPreferenceDestroy);
  CUBLASLT_FUNCTION(MatmulPreferenceSetAttribute);
  CUBLASLT_FUNCTION(MatmulAlgoGetHeuristic);
  CUBLASLT_FUNCTION(Matmul);

  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> make_layout(cudaDataType type, int64_t rows, int64_t columns) const {
    cublasLtMatrixLayout_t layout = nullptr;
    check(MatrixLayoutCreate(&layout, type, rows, columns, rows), "cublasLtMatrixLayoutCreate");
    return {layout, MatrixLayoutDestroy};
  }

  auto make_layout_of_a(cudaDataType type, const MatmulShape& shape, bool transposed) const {
    if (transposed) return make_layout(type, shape.k, shape.m);
    return make_layout(type, shape.m, shape.k);
  }
};

BlasLt::BlasLt(double capability)
    : api_(std::make_shared<Api>(Api{load_for(capability)})), workspace_(kWorkspaceBytes) {
  cublasLtHandle_t handle = nullptr;
  check(api_->Create(&handle), "cublasLtCreate");
  handle_.reset(handle, api_->Destroy);
}

std::string BlasLt::version() const { return cublas_version_text(api_->GetVersion()); }

template <class T>
void Matmul::set(cublasLtMatmulDescAttributes_t attribute, const T& value) const {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some attributes are pointers
  check(api_.MatmulDescSetAttribute(operation_.get(), attribute, static_cast<const void*>(&value), sizeof(T)),
        "cublasLtMatmulDescSetAttribute");
}

Matmul::Matmul(const BlasLt& library, const MatmulTypes& types, const MatmulShape& shape, bool transpose_a)
    : library_(library),
      api_(*library.api_),
      scale_(types.scale),
      a_(api_.make_layout_of_a(types.input, shape, transpose_a)),
      b_(api_.make_layout(types.input, shape.k, shape.n)),
      d_(api_.make_layout(types.output, shape.m, shape.n)) {
  cublasLtMatmulDesc_t operation = nullptr;
  check(api_.MatmulDescCreate(&operation, types.compute, types.scale), "cublasLtMatmulDescCreate");
  operation_.reset(operation, api_.MatmulDescDestroy);
  const int32_t operation_on_a = transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N;
  set(CUBLASLT_MATMUL_DESC_TRANSA, operation_on_a);
  if (types.block_scale != BlockScale::none) add_block_scales(types.block_scale, shape);
}

void Matmul::add_block_scales(BlockScale kind, const MatmulShape& shape) {
  if (shape.k % 32 != 0) throw Unavailable("block scales need a k that is a multiple of 32");
  const int64_t block_size = kind == BlockScale::e4m3_for_16 ? 16 : 32;
  const int64_t blocks = shape.k / block_size;
  const Stream stream;
  const auto filled = [&](int64_t rows, double scale) {
    // Scales come in whole tiles of 128 rows by 4 blocks.
    const DeviceBuffer& array = block_scales_.emplace_back(rounded_up(rows, 128) * rounded_up(blocks, 4));
    cuda::check(cudaMemsetAsync(array.data(), static_cast<int>(encoded_scale(kind, scale)), array.size(), stream.get()),
                "cudaMemsetAsync");
    return array.data();
  };
  set(kScaleModeA, kind);
  set(kScaleModeB, kind);
  set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, filled(shape.m, kBlockScaleA));
  set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, filled(shape.n, kBlockScaleB));
  stream.wait();
}

std::vector<cublasLtMatmulAlgo_t> Matmul::candidates(int max_count) const {
  cublasLtMatmulPreference_t preference = nullptr;
  check(api_.MatmulPreferenceCreate(&preference), "cublasLtMatmulPreferenceCreate");
  const std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> owner(preference, api_.MatmulPreferenceDestroy);
  check(api_.MatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes,
                                          sizeof kWorkspaceBytes),
        "cublasLtMatmulPreferenceSetAttribute");
  std::vector<cublasLtMatmulHeuristicResult_t> results(static_cast<size_t>(max_count));
  int found = 0;
  check(api_.MatmulAlgoGetHeuristic(library_.handle_.get(), operation_.get(), a_.get(), b_.get(), d_.get(), d_.get(),
                                    preference, max_count, results.data(), &found),
        "cublasLtMatmulAlgoGetHeuristic");
  results.resize(static_cast<size_t>(found));
  std::vector<cublasLtMatmulAlgo_t> algorithms;
  for (const auto& result : results) {
    if (result.state == CUBLAS_STATUS_SUCCESS) algorithms.push_back(result.algo);
  }
  if (algorithms.empty()) throw Unavailable(kUnsupported);
  return algorithms;
}

void Matmul::enqueue(const Stream& stream, const cublasLtMatmulAlgo_t& algorithm, const void* a, const void* b,
                     void* d) const {
  alignas(double) std::array<std::byte, sizeof(double)> alpha{};
  alignas(double) const std::array<std::byte, sizeof(double)> beta{};
  encode_element(scale_, 1, alpha.data());
  check(api_.Matmul(library_.handle_.get(), operation_.get(), alpha.data(), a, a_.get(), b, b_.get(), beta.data(), d,
                    d_.get(), d, d_.get(), &algorithm, library_.workspace_.data(), library_.workspace_.size(),
                    stream.get()),
        "cublasLtMatmul");
}

}  // namespace kernels::cuda
