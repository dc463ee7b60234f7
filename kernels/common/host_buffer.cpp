#include "kernels/common/host_buffer.h"

#include <sys/mman.h>

#include "kernels/common/errors.h"

namespace kernels {

HostBuffer::HostBuffer(size_t bytes, Pages pages) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw Unavailable("not enough host memory");
  if (pages == Pages::huge) madvise(start, bytes, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::byte*>(start), bytes};
}

HostBuffer::~HostBuffer() { munmap(bytes_.data(), bytes_.size()); }

}  // namespace kernels
