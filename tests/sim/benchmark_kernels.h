#pragma once

#include <map>
#include <string>

#include "tests/sim/kernel_runner.h"

// Compiles every GPUBENCH_KERNEL for the host. It defines them, so only kernel_table.cpp includes it.
namespace sim {

using KernelEntry = Operation (*)(Device&, unsigned blocks, unsigned threads, void** arguments);

/// By the kernel's name.
inline std::map<std::string, KernelEntry>& benchmark_kernels() {
  static std::map<std::string, KernelEntry> entries;
  return entries;
}

/// Nothing is known of such a kernel, so every launch is run, and none is taken for a repeat.
template <auto Kernel>
Operation always_run(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  return with_shortcut<Kernel>(device, blocks, threads, arguments, [] { return false; });
}

}  // namespace sim

namespace kernels {
inline size_t thread_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
}  // namespace kernels

#define GPUBENCH_KERNEL(name, ...)                                                                            \
  static void name(__VA_ARGS__);                                                                              \
  static const bool name##_is_listed = sim::benchmark_kernels().emplace(#name, sim::always_run<name>).second; \
  static void name(__VA_ARGS__)

// The build writes it.
#include "benchmark_kernels.inc"
