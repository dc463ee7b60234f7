#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace kernels {

enum class Collective : std::uint8_t { allreduce, allgather, reduce_scatter };
inline constexpr std::array kCollectives{Collective::allreduce, Collective::allgather, Collective::reduce_scatter};

inline const char* name_of(Collective kind) {
  constexpr std::array kNames{"allreduce", "allgather", "reduce_scatter"};
  return kNames.at(static_cast<size_t>(kind));
}

/// A collective on floats. As in nccl-tests, `floats` counts the larger buffer.
struct CollectiveOp {
  Collective kind = Collective::allreduce;
  size_t floats = 0;
  size_t ranks = 1;

  size_t input() const { return kind == Collective::allgather ? floats / ranks : floats; }
  size_t output() const { return kind == Collective::reduce_scatter ? floats / ranks : floats; }
};

/// Test data that differs by rank and by position.
void write_input(std::span<float> input, size_t rank);
bool matches_input(std::span<const float> found, size_t rank);
/// Whether `found` is exactly what this rank should get when the collective runs on those inputs.
bool matches_output(std::span<const float> found, const CollectiveOp& op, size_t rank);

}  // namespace kernels
