#pragma once

#include <cstddef>
#include <span>

namespace kernels {

/// Huge pages are faster to touch, but speed up direct reads and copies beyond what ordinary programs get.
enum class Pages { ordinary, huge };

/// Page-aligned pageable memory. No page is touched, so each lands on the NUMA node of its first writer.
class HostBuffer {
 public:
  /// Throws Unavailable.
  explicit HostBuffer(size_t bytes, Pages pages = Pages::ordinary);
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer();

  std::span<std::byte> bytes() const { return bytes_; }

  template <class T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace kernels
