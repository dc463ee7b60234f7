#include "tests/sim/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <map>
#include <utility>

#include "reports/support/units.h"

namespace sim {
namespace {

constexpr size_t kGuard = 65536;
constexpr size_t kChunk = 65536;

struct Heap {
  std::map<const std::byte*, std::shared_ptr<Allocation>> device;
  std::map<const std::byte*, size_t> pinned;
  size_t pinned_bytes = 0;
};

Heap& heap() {
  static auto* const instance = new Heap;
  return *instance;
}

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }
size_t mapping_bytes(size_t size) { return round_up(size, kGuard) + 2 * kGuard; }

std::byte* reserve(size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw Failure{cudaErrorMemoryAllocation};
  return static_cast<std::byte*>(start);
}

void make_usable(std::byte* start, size_t bytes) {
  mprotect(start, bytes, PROT_READ | PROT_WRITE);
  madvise(start, bytes, MADV_HUGEPAGE);
}

thread_local sigjmp_buf* kernel_exit = nullptr;

void on_fault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  if (kernel_exit != nullptr) siglongjmp(*kernel_exit, 1);
  if (locate(fault->si_addr).allocation) complain("the host touched device memory");
  std::signal(SIGSEGV, SIG_DFL);
}

void catch_faults() {
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace

Allocation::Allocation(Device& device, size_t size)
    : device_(device),
      size_(size),
      address_(reserve(mapping_bytes(size))),
      mapping_(reserve(mapping_bytes(size))),
      backing_(mapping_ + mapping_bytes(size) - kGuard - round_up(size, 16)),
      touched_(round_up(size, kChunk) / kChunk) {
  make_usable(mapping_ + kGuard, round_up(size, kGuard));
  device_.allocated += size;
}

Allocation::~Allocation() {
  munmap(address_, mapping_bytes(size_));
  munmap(mapping_, mapping_bytes(size_));
  device_.allocated -= size_;
}

void Allocation::touch(size_t offset, size_t bytes) {
  if (all_touched_) return;
  all_touched_ = bytes == size_;
  for (size_t chunk = offset / kChunk; chunk * kChunk < offset + bytes; ++chunk) {
    if (!touched_[chunk]) std::memset(backing_ + chunk * kChunk, fill_, std::min(kChunk, size_ - chunk * kChunk));
    touched_[chunk] = true;
  }
}

std::byte* Allocation::read(size_t offset, size_t bytes) {
  if (is_pattern_) write(0, 0);
  deferred_ ? deferred_(offset, {backing_ + offset, bytes}) : touch(offset, bytes);
  return backing_ + offset;
}

std::byte* Allocation::write(size_t offset, size_t bytes) {
  if (std::exchange(is_pattern_, false)) {
    std::exchange(deferred_, nullptr)(0, {backing_, size_});
    for (const Blot& blot : std::exchange(blots_, {})) std::memset(backing_ + blot.offset, blot.value, blot.bytes);
    recipe_.clear();
    touched_.assign(touched_.size(), true);
  }
  if (deferred_) violation(cudaErrorNotSupported, "the simulator cannot write into a matrix product");
  ++version_;
  touch(offset, bytes);
  return backing_ + offset;
}

void Allocation::fill(size_t offset, size_t bytes, int value) {
  if (is_pattern_ && bytes <= sizeof(float)) {
    ++version_;
    blots_.push_back({offset, bytes, value});
    return;
  }
  if (bytes < size_) {
    std::memset(write(offset, bytes), value, bytes);
    return;
  }
  ++version_;
  deferred_ = nullptr;
  recipe_.clear();
  is_pattern_ = false;
  blots_.clear();
  fill_ = value;
  touched_.assign(touched_.size(), false);
  all_touched_ = false;
}

bool Allocation::is_all_zeros() const { return fill_ == 0 && !deferred_ && std::ranges::count(touched_, true) == 0; }

void Allocation::defer(std::function<void(size_t, std::span<std::byte>)> compute, std::string recipe) {
  ++version_;
  recipe_ = std::move(recipe);
  deferred_ = std::move(compute);
  is_pattern_ = false;
  blots_.clear();
  // Only scattered elements will be read.
  madvise(mapping_, mapping_bytes(size_), MADV_NOHUGEPAGE);
}

void Allocation::defer_pattern(std::function<void(size_t, std::span<std::byte>)> compute, std::string recipe) {
  defer(std::move(compute), std::move(recipe));
  is_pattern_ = true;
}

bool Allocation::copy_pattern(const Allocation& source) {
  if (!source.is_pattern_ || source.size_ != size_) return false;
  defer_pattern(source.deferred_, source.recipe_);
  blots_ = source.blots_;
  return true;
}

void* allocate_device(size_t bytes) {
  catch_faults();
  if (bytes == 0) return nullptr;
  if (bytes > current_device().free_bytes()) throw Failure{cudaErrorMemoryAllocation};
  const auto allocation = std::make_shared<Allocation>(current_device(), bytes);
  heap().device[allocation->address()] = allocation;
  return allocation->address();
}

void free_device(void* address) {
  if (address != nullptr && heap().device.erase(static_cast<std::byte*>(address)) == 0) {
    violation(cudaErrorInvalidValue, "cudaFree of an address that cudaMalloc did not give");
  }
}

void* allocate_pinned(size_t bytes) {
  const auto limit_mib = machine().scenario.pinned_limit_mib;
  if (limit_mib && heap().pinned_bytes + bytes > static_cast<size_t>(*limit_mib * reports::kMiB))
    throw Failure{cudaErrorMemoryAllocation};
  std::byte* start = reserve(bytes + kGuard);
  make_usable(start, bytes);
  std::memset(start, 0xFF, bytes);
  heap().pinned[start] = bytes;
  heap().pinned_bytes += bytes;
  return start;
}

void free_pinned(void* address) {
  const auto block = heap().pinned.extract(static_cast<std::byte*>(address));
  if (!block) violation(cudaErrorInvalidValue, "cudaFreeHost of an address that cudaHostAlloc did not give");
  munmap(address, block.mapped() + kGuard);
  heap().pinned_bytes -= block.mapped();
}

Location locate(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  auto after = heap().device.upper_bound(byte);
  if (after == heap().device.begin()) return {};
  const auto& [start, allocation] = *--after;
  const auto offset = static_cast<size_t>(byte - start);
  return offset < allocation->size() ? Location{allocation, offset} : Location{};
}

Location require_device(const void* address, size_t bytes, const std::string& what) {
  Location location = locate(address);
  if (!location.allocation) violation(cudaErrorInvalidValue, what + " is not device memory");
  if (bytes > location.allocation->size() - location.offset)
    violation(cudaErrorInvalidValue, what + " runs out of bounds");
  return location;
}

bool is_pinned(const void* address, size_t bytes) {
  const auto* byte = static_cast<const std::byte*>(address);
  auto after = heap().pinned.upper_bound(byte);
  if (after == heap().pinned.begin()) return false;
  const auto& [start, size] = *--after;
  const auto offset = static_cast<size_t>(byte - start);
  if (offset < size && bytes > size - offset)
    violation(cudaErrorInvalidValue, "a copy runs out of bounds of pinned memory");
  return offset < size;
}

void clear_uncomputed(const Location& place, size_t bytes) {
  Allocation& array = *place.allocation;
  if (!array.is_all_zeros())
    array.fill(place.offset, place.offset == 0 && is_too_large(bytes) ? array.size() : bytes, 0);
}

void run_guarded(const std::function<void()>& code) {
  sigjmp_buf exit;
  if (sigsetjmp(exit, 0) != 0) {
    kernel_exit = nullptr;
    violation(cudaErrorIllegalAddress, "a kernel went out of bounds");
  }
  kernel_exit = &exit;
  code();
  kernel_exit = nullptr;
}

}  // namespace sim
