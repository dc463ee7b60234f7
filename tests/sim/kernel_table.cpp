// Each kernel by its name, with the shortcuts that spare the host a card's gigabytes.

#include "tests/sim/kernel_table.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <cstring>
#include <map>

#include "tests/sim/benchmark_kernels.h"
#include "tests/sim/kernel_runner.h"

namespace sim {
namespace {

constexpr unsigned kMaxThreadsPerBlock = 1024;

size_t bytes_covered(unsigned blocks, unsigned threads) {
  return size_t{blocks} * threads * kernels::cuda::device::kVectorsPerThread * sizeof(float4);
}

/// A violation unless the launch covers the allocation exactly, as a recipe does.
std::shared_ptr<Allocation> whole_array(const void* address, unsigned blocks, unsigned threads) {
  const size_t bytes = bytes_covered(blocks, threads);
  const Location place = require_device(address, bytes, "a kernel's array");
  if (place.allocation->size() != bytes)
    violation(cudaErrorNotSupported, "the simulator needs this kernel to cover its allocation");
  return place.allocation;
}

void count_mismatches(unsigned* counter, size_t mismatches) {
  const Location place = require_device(counter, sizeof(unsigned), "a kernel's counter");
  *reinterpret_cast<unsigned*>(place.allocation->write(place.offset, sizeof(unsigned))) += mismatches;
}

Operation compare_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  const auto shortcut = [a = whole_array(argument<void*>(arguments, 0), blocks, threads),
                         b = whole_array(argument<void*>(arguments, 1), blocks, threads),
                         counter = argument<unsigned*>(arguments, 2)] {
    if (a->recipe().empty() && b->recipe().empty()) return false;
    count_mismatches(counter, a->recipe() != b->recipe() ? 1 : 0);
    return true;
  };
  return with_shortcut<kernels::cuda::device::compare>(device, blocks, threads, arguments, shortcut);
}

/// The array, if the launch covers it exactly, it is on this card, and it is too large to run the kernel over.
std::shared_ptr<Allocation> large_array(const Device& device, const void* address, unsigned blocks, unsigned threads) {
  constexpr size_t kMaxMaterializedBytes = 128U << 20U;
  const size_t bytes = bytes_covered(blocks, threads);
  const Location place = locate(address);
  const bool is_large = place.allocation && &place.allocation->device() == &device && place.offset == 0 &&
                        place.allocation->size() == bytes && bytes > kMaxMaterializedBytes;
  return is_large ? place.allocation : nullptr;
}

/// `vector_at` gives the pattern. A faulty card gets its first vector wrong.
template <class VectorAt>
void defer_vectors(Allocation& array, VectorAt vector_at, const std::string& recipe) {
  const auto compute = [vector_at](size_t /*offset*/, std::span<std::byte> bytes) {
    for (size_t i = 0; i < bytes.size() / sizeof(float4); ++i)
      reinterpret_cast<float4*>(bytes.data())[i] = vector_at(i);
  };
  array.defer_pattern(compute, recipe);
  if (array.device().card.strikes(Fault::wrong_result, Work::kernel)) array.fill(0, 1, 1);
}

std::string pattern_recipe(uint32_t seed) { return fmt::format("pattern {}", seed); }
std::string triad_recipe(uint32_t seed_b, uint32_t seed_c) { return fmt::format("triad {} {}", seed_b, seed_c); }

std::optional<uint32_t> seed_of(const std::shared_ptr<Allocation>& array) {
  if (!array || !array->recipe().starts_with("pattern ") || array->blots() > 0) return std::nullopt;
  return std::stoul(array->recipe().substr(array->recipe().find(' ')));
}

Operation write_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  const auto to = large_array(device, argument<void*>(arguments, 0), blocks, threads);
  if (!to) return entry<kernels::cuda::device::write>(device, blocks, threads, arguments);
  return with_shortcut<kernels::cuda::device::write>(
      device, blocks, threads, arguments, [to, seed = argument<uint32_t>(arguments, 1)] {
        defer_vectors(*to, [seed](size_t i) { return kernels::cuda::device::pattern(i, seed); }, pattern_recipe(seed));
        return true;
      });
}

Operation copy_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  const auto to = large_array(device, argument<void*>(arguments, 0), blocks, threads);
  const auto from = large_array(device, argument<void*>(arguments, 1), blocks, threads);
  if (!to || !from) return entry<kernels::cuda::device::copy>(device, blocks, threads, arguments);
  return with_shortcut<kernels::cuda::device::copy>(device, blocks, threads, arguments,
                                                    [to, from] { return to->copy_pattern(*from); });
}

Operation triad_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  namespace code = kernels::cuda::device;
  const auto array = [&](size_t index) {
    return large_array(device, argument<void*>(arguments, index), blocks, threads);
  };
  if (!array(0) || !array(1) || !array(2)) return entry<code::triad>(device, blocks, threads, arguments);
  return with_shortcut<code::triad>(device, blocks, threads, arguments, [to = array(0), b = array(1), c = array(2)] {
    // An input that is not a clean pattern gives a result that no check expects.
    const uint32_t seed_b = seed_of(b).value_or(0);
    const uint32_t seed_c = seed_of(c).value_or(0);
    defer_vectors(
        *to, [=](size_t i) { return code::triad_of(code::pattern(i, seed_b), code::pattern(i, seed_c)); },
        triad_recipe(seed_b, seed_c));
    return true;
  });
}

/// For a kernel that counts where its first argument differs from the recipe.
template <auto Kernel>
Operation check_of(Device& device, unsigned blocks, unsigned threads, void** arguments, const std::string& recipe,
                   unsigned* counter) {
  const auto array = large_array(device, argument<void*>(arguments, 0), blocks, threads);
  if (!array) return entry<Kernel>(device, blocks, threads, arguments);
  return with_shortcut<Kernel>(device, blocks, threads, arguments, [=] {
    if (array->recipe().empty()) return false;
    count_mismatches(counter, array->recipe() == recipe ? array->blots() : array->size() / sizeof(float4));
    return true;
  });
}

Operation read_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  return check_of<kernels::cuda::device::read>(device, blocks, threads, arguments,
                                               pattern_recipe(argument<uint32_t>(arguments, 1)),
                                               argument<unsigned*>(arguments, 2));
}

Operation check_triad_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  const std::string recipe = triad_recipe(argument<uint32_t>(arguments, 1), argument<uint32_t>(arguments, 2));
  return check_of<kernels::cuda::device::check_triad>(device, blocks, threads, arguments, recipe,
                                                      argument<unsigned*>(arguments, 3));
}

std::string test_recipe(void** arguments) {
  return fmt::format("{} {} {} {}", argument<uint64_t>(arguments, 1), argument<uint32_t>(arguments, 2),
                     argument<uint32_t>(arguments, 3), argument<uint32_t>(arguments, 4));
}

Operation write_test_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  // The host has no room for a card's whole memory.
  constexpr size_t kMaxMaterializedBytes = 4U << 20U;
  const auto shortcut = [&device, array = whole_array(argument<void*>(arguments, 0), blocks, threads),
                         recipe = test_recipe(arguments)] {
    if (array->size() <= kMaxMaterializedBytes) return false;
    array->defer(
        [](size_t, std::span<std::byte>) {
          violation(cudaErrorNotSupported, "the simulator keeps no bytes of a large test pattern");
        },
        device.card.strikes(Fault::wrong_result, Work::kernel) ? "corrupted" : recipe);
    return true;
  };
  return with_shortcut<kernels::cuda::device::write_test>(device, blocks, threads, arguments, shortcut);
}

Operation read_test_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  const auto shortcut = [array = whole_array(argument<void*>(arguments, 0), blocks, threads),
                         recipe = test_recipe(arguments), counter = argument<unsigned*>(arguments, 5)] {
    if (array->recipe().empty()) return false;
    count_mismatches(counter, array->recipe() != recipe ? 1 : 0);
    return true;
  };
  return with_shortcut<kernels::cuda::device::read_test>(device, blocks, threads, arguments, shortcut);
}

/// For kernels whose first arguments are an array and its count. Over a large one they take their time, and leave it as
/// it is.
template <auto Kernel, size_t ValuesInCount, int BytesInCount>
Operation layer_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  const auto count = argument<size_t>(arguments, 1);
  Operation operation = with_shortcut<Kernel>(device, blocks, threads, arguments,
                                              [count] { return is_too_large(count * ValuesInCount); });
  operation.seconds = memory_seconds(device.card, static_cast<double>(count) * BytesInCount);
  return operation;
}

/// The update is computed for scales and biases, so that even a large network's loss falls, through its last bias.
Operation sgd_step_entry(Device& device, unsigned blocks, unsigned threads, void** arguments) {
  constexpr size_t kMaxUpdated = 1'000'000;
  const auto count = argument<size_t>(arguments, 1);
  return with_shortcut<kernels::cuda::device::sgd_step>(device, blocks, threads, arguments,
                                                        [count] { return count > kMaxUpdated; });
}

/// "copy" for the mangled form of "kernels::cuda::device::copy(float4*, float4 const*)".
std::string short_name(const std::string& mangled) {
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  const std::string name = text ? std::string(text.get(), std::strcspn(text.get(), "(")) : mangled;
  return name.substr(name.rfind(':') + 1);
}

std::map<std::string, KernelEntry> all_kernels() {
  namespace device = kernels::cuda::device;
  std::map<std::string, KernelEntry> table{{"relu", layer_entry<device::relu, 4, 40>},
                                           {"relu_backward", layer_entry<device::relu_backward, 4, 48>},
                                           {"convert", layer_entry<device::convert, 1, 6>},
                                           {"sgd_step", sgd_step_entry},
                                           {"item_losses", entry<device::item_losses>},
                                           {"loss_gradients", entry<device::loss_gradients>},
                                           {"write", write_entry},
                                           {"copy", copy_entry},
                                           {"triad", triad_entry},
                                           {"read", read_entry},
                                           {"count", entry<device::count>},
                                           {"check_triad", check_triad_entry},
                                           {"compare", compare_entry},
                                           {"write_test", write_test_entry},
                                           {"read_test", read_test_entry}};
  for (const auto& [name, kernel] : benchmark_kernels()) {
    if (!table.emplace(name, kernel).second) violation(cudaErrorInvalidDeviceFunction, "two kernels are named " + name);
  }
  return table;
}

}  // namespace

void launch_kernel(const std::string& name, dim3 grid, dim3 block, void** arguments, cudaStream_t stream) {
  static const std::map<std::string, KernelEntry> table = all_kernels();
  const auto found = table.find(short_name(name));
  if (found == table.end()) violation(cudaErrorInvalidDeviceFunction, name + " is not in tests/sim/kernel_table.cpp");
  if (grid.x == 0 || grid.x > INT32_MAX || block.x == 0 || block.x > kMaxThreadsPerBlock ||
      grid.y * grid.z * block.y * block.z != 1) {
    violation(cudaErrorInvalidConfiguration, "a launch is empty, too large, or not one-dimensional");
  }
  Stream& queue = launch_stream(stream);
  queue.enqueue(found->second(queue.device, grid.x, block.x, arguments));
}

}  // namespace sim
