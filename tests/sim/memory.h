#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "tests/sim/machine.h"

namespace sim {

/// Device memory. The program gets an address that the host cannot touch; the bytes lie elsewhere, before a guard page.
class Allocation {
 public:
  Allocation(Device& device, size_t size);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  Device& device() const { return device_; }
  std::byte* address() const { return address_; }
  size_t size() const { return size_; }
  /// Changes with every write.
  uint64_t version() const { return version_; }

  std::byte* read(size_t offset, size_t bytes);
  std::byte* write(size_t offset, size_t bytes);
  void fill(size_t offset, size_t bytes, int value);
  bool is_all_zeros() const;

  /// Makes the contents whatever `compute(offset, bytes)` writes when a part of them is read.
  /// Equal recipes stand for equal contents, so that gigabytes can be compared without being computed.
  void defer(std::function<void(size_t, std::span<std::byte>)> compute, std::string recipe);
  /// The same, for contents that are cheap enough to be computed whole if they are read or written to.
  void defer_pattern(std::function<void(size_t, std::span<std::byte>)> compute, std::string recipe);
  /// Takes on the deferred pattern of an array of the same size. False if that has none.
  bool copy_pattern(const Allocation& source);
  /// The places at which `fill` has since corrupted a deferred pattern.
  size_t blots() const { return blots_.size(); }
  /// Empty unless the contents are deferred.
  const std::string& recipe() const { return recipe_; }

 private:
  void touch(size_t offset, size_t bytes);

  Device& device_;
  size_t size_;
  std::byte* address_;
  std::byte* mapping_;
  std::byte* backing_;
  uint64_t version_ = 0;
  /// Chunks that were never touched hold `fill_`, at first NaN, without taking up memory.
  std::vector<bool> touched_;
  bool all_touched_ = false;
  int fill_ = 0xFF;
  std::function<void(size_t, std::span<std::byte>)> deferred_;
  std::string recipe_;
  bool is_pattern_ = false;
  struct Blot {
    size_t offset, bytes;
    int value;
  };
  std::vector<Blot> blots_;
};

struct Location {
  std::shared_ptr<Allocation> allocation;
  size_t offset = 0;
};

void* allocate_device(size_t bytes);
void free_device(void* address);
void* allocate_pinned(size_t bytes);
void free_pinned(void* address);

/// An empty location if the address is not device memory.
Location locate(const void* address);
/// A violation unless all the bytes lie in one allocation.
Location require_device(const void* address, size_t bytes, const std::string& what);
/// A violation if the bytes start in pinned memory and leave it.
bool is_pinned(const void* address, size_t bytes);

/// Whether a layer over so many values is left uncomputed. The host would take hours over a real network.
inline bool is_too_large(size_t values) { return values > 24576; }
/// Gives such a layer zeros for a result, without taking up memory for them.
void clear_uncomputed(const Location& place, size_t bytes);

/// Runs kernel code, turning a stray access into a violation.
void run_guarded(const std::function<void()>& code);

}  // namespace sim
