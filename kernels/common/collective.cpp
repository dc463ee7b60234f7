#include "kernels/common/collective.h"

namespace kernels {
namespace {

/// From 0 to 255, so that sums over thousands of ranks are exact in any order.
float noise(size_t index) { return static_cast<float>(static_cast<uint32_t>(index) * 0x9E3779B1U >> 24U); }

/// Whether `found` is the noise from index `first` on, times `scale` plus `offset`.
bool matches_noise(std::span<const float> found, size_t first, float scale, float offset) {
  size_t wrong = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i] != noise(first + i) * scale + offset) ++wrong;
  }
  return wrong == 0;
}

}  // namespace

void write_input(std::span<float> input, size_t rank) {
  for (size_t i = 0; i < input.size(); ++i) input[i] = noise(i) + static_cast<float>(rank + 1);
}

bool matches_input(std::span<const float> found, size_t rank) {
  return matches_noise(found, 0, 1, static_cast<float>(rank + 1));
}

bool matches_output(std::span<const float> found, const CollectiveOp& op, size_t rank) {
  const auto ranks = static_cast<float>(op.ranks);
  if (op.kind != Collective::allgather) {
    const size_t first = op.kind == Collective::reduce_scatter ? rank * op.output() : 0;
    return matches_noise(found.first(op.output()), first, ranks, ranks * (ranks + 1) / 2);
  }
  for (size_t source = 0; source < op.ranks; ++source) {
    if (!matches_input(found.subspan(source * op.input(), op.input()), source)) return false;
  }
  return true;
}

}  // namespace kernels
