#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace reports {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();
  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// The system's message for an errno value.
std::string error_text(int error);

/// Reads a user's file, or stdin for "-", as UTF-8. Throws InputError, also for a file larger than the limit.
std::string read_text_file(const std::string& path, size_t limit_mib = 32);

/// Returns false, with errno set, unless every byte was written.
bool write_all(int fd, std::string_view text);

/// Throws InputError unless `write_atomically` is likely to succeed, so that a long run does not lose its result.
void require_writable(const std::string& path);

/// Writes a temporary file and renames it, so that a failure leaves the old file intact. Throws InputError.
void write_atomically(const std::string& path, std::string_view text);

/// Opens /dev/null on any closed standard stream, so that a file opened later cannot get descriptor 0, 1 or 2.
void guard_standard_streams();

}  // namespace reports
