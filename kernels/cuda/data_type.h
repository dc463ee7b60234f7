#pragma once

namespace kernels::cuda {

/// The type of an array's values.
enum class DataType : int { fp32, fp16, bf16 };

}  // namespace kernels::cuda
