#include "kernels/cuda/matmul.h"

#include <array>

#include "kernels/cuda/elements.h"
#include "kernels/cuda/libraries.h"
#include "kernels/dynamic_library.h"
#include "kernels/errors.h"

namespace kernels::cuda {
namespace {

// What the cuBLAS manual advises for Hopper and later; older cards use less of it.
constexpr uint64_t kWorkspaceBytes = uint64_t{32} << 20U;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define CUBLASLT_FUNCTION(name) decltype(cublasLt##name)* name = library.get<decltype(cublasLt##name)>("cublasLt" #name)

struct Api {
  DynamicLibrary library = load_cublaslt(CUBLAS_VER_MAJOR);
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
};

const Api& api() {
  static const Api functions;
  return functions;
}

void check(cublasStatus_t status, const std::string& call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) {
    throw Unavailable("cuBLASLt does not support this product on this card");
  }
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw Unavailable("not enough free memory for cuBLASLt");
  throw std::runtime_error(call + " failed with cuBLAS status " + std::to_string(status));
}

std::shared_ptr<cublasLtMatrixLayoutOpaque_t> make_layout(cudaDataType type, int64_t rows, int64_t columns) {
  cublasLtMatrixLayout_t layout = nullptr;
  check(api().MatrixLayoutCreate(&layout, type, rows, columns, rows), "cublasLtMatrixLayoutCreate");
  return {layout, api().MatrixLayoutDestroy};
}

}  // namespace

BlasLt::BlasLt() : workspace_(kWorkspaceBytes) {
  cublasLtHandle_t handle = nullptr;
  check(api().Create(&handle), "cublasLtCreate");
  handle_.reset(handle, api().Destroy);
}

std::string BlasLt::version() {
  const size_t number = api().GetVersion();
  return std::to_string(number / 10000) + "." + std::to_string(number / 100 % 100) + "." + std::to_string(number % 100);
}

Matmul::Matmul(const BlasLt& library, const MatmulTypes& types, const MatmulShape& shape, bool transpose_a)
    : library_(library),
      scale_(types.scale),
      a_(transpose_a ? make_layout(types.input, shape.k, shape.m) : make_layout(types.input, shape.m, shape.k)),
      b_(make_layout(types.input, shape.k, shape.n)),
      d_(make_layout(types.output, shape.m, shape.n)) {
  cublasLtMatmulDesc_t operation = nullptr;
  check(api().MatmulDescCreate(&operation, types.compute, types.scale), "cublasLtMatmulDescCreate");
  operation_.reset(operation, api().MatmulDescDestroy);
  const int32_t transpose = transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N;
  check(api().MatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transpose, sizeof transpose),
        "cublasLtMatmulDescSetAttribute");
}

std::vector<cublasLtMatmulAlgo_t> Matmul::candidates(int most) const {
  cublasLtMatmulPreference_t preference = nullptr;
  check(api().MatmulPreferenceCreate(&preference), "cublasLtMatmulPreferenceCreate");
  const std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> owner(preference, api().MatmulPreferenceDestroy);
  check(api().MatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes,
                                           sizeof kWorkspaceBytes),
        "cublasLtMatmulPreferenceSetAttribute");
  std::vector<cublasLtMatmulHeuristicResult_t> results(static_cast<size_t>(most));
  int found = 0;
  check(api().MatmulAlgoGetHeuristic(library_.handle_.get(), operation_.get(), a_.get(), b_.get(), d_.get(), d_.get(),
                                     preference, most, results.data(), &found),
        "cublasLtMatmulAlgoGetHeuristic");
  results.resize(static_cast<size_t>(found));
  std::vector<cublasLtMatmulAlgo_t> algorithms;
  for (const auto& result : results) {
    if (result.state == CUBLAS_STATUS_SUCCESS) algorithms.push_back(result.algo);
  }
  if (algorithms.empty()) throw Unavailable("cuBLASLt does not support this product on this card");
  return algorithms;
}

void Matmul::enqueue(const Stream& stream, const cublasLtMatmulAlgo_t& algorithm, const void* a, const void* b,
                     void* d) const {
  alignas(double) std::array<std::byte, sizeof(double)> alpha{};
  alignas(double) const std::array<std::byte, sizeof(double)> beta{};
  encode_element(scale_, 1, alpha.data());
  check(api().Matmul(library_.handle_.get(), operation_.get(), alpha.data(), a, a_.get(), b, b_.get(), beta.data(), d,
                     d_.get(), d, d_.get(), &algorithm, library_.workspace_.data(), library_.workspace_.size(),
                     stream.get()),
        "cublasLtMatmul");
}

}  // namespace kernels::cuda
