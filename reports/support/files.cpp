#include "reports/support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <system_error>

#include "reports/support/encoding.h"
#include "reports/support/errors.h"

namespace reports {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTemporaryName = ".gpubench-XXXXXX";

[[noreturn]] void fail_to_write(const std::string& path, int error) {
  const bool disk_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  const char* remedy = "Give --output a file in a folder that you can write to.";
  if (disk_full) remedy = "Free some space, or give --output a file on another disk.";
  throw InputError(fmt::format("cannot write {}: {}. {}", path, error_text(error), remedy));
}

[[noreturn]] void fail_to_read(const std::string& path, int error) {
  const std::string shown_path = path.empty() ? "''" : path;
  throw InputError(
      fmt::format("cannot read {}: {}. Give the path of a file that you can read.", shown_path, error_text(error)));
}

Descriptor open_for_reading(const std::string& path) {
  if (path == "-") return Descriptor(dup(STDIN_FILENO));
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

void wait_until_writable(int fd) {
  pollfd request{fd, POLLOUT, 0};
  poll(&request, 1, -1);
}

/// Follows symlinks, so that a write replaces the link's target and keeps the link.
fs::path resolved(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : target;
}

/// A pipe, a terminal or another device, which a rename cannot replace.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

/// The permissions of the existing file, or the default ones for a new file.
mode_t mode_for(const fs::path& target) {
  struct stat existing{};
  if (stat(target.c_str(), &existing) == 0) return existing.st_mode & 0777U;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666U & ~mask;
}

bool write_and_sync(const Descriptor& file, const fs::path& target, std::string_view text) {
  // A failure is ignored, because some file systems have no permissions.
  fchmod(file.get(), mode_for(target));
  return write_all(file.get(), text) && fsync(file.get()) == 0;
}

[[noreturn]] void discard_and_fail(const std::string& temporary, const std::string& shown_path) {
  const int error = errno;
  unlink(temporary.c_str());
  fail_to_write(shown_path, error);
}

/// The file has no name until it is complete, so a killed process leaves nothing behind.
/// Returns its name, or nothing if the system does not support this.
std::optional<std::string> write_unnamed_temporary([[maybe_unused]] const fs::path& target,
                                                   [[maybe_unused]] std::string_view text,
                                                   [[maybe_unused]] const std::string& shown_path) {
#ifdef __linux__
  const Descriptor file(open(target.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  if (!file) return std::nullopt;
  if (!write_and_sync(file, target, text)) fail_to_write(shown_path, errno);
  const std::string handle = fmt::format("/proc/self/fd/{}", file.get());
  std::string name = target.parent_path() / fmt::format("{}{}", kTemporaryName, getpid());
  if (linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) return std::nullopt;
  return name;
#else
  return std::nullopt;
#endif
}

/// Writes the text to a new file next to `target`, and returns that file's name.
std::string write_temporary(const fs::path& target, std::string_view text, const std::string& shown_path) {
  if (auto linked = write_unnamed_temporary(target, text, shown_path)) return std::move(*linked);
  std::string name = target.parent_path() / kTemporaryName;
  const Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file) fail_to_write(shown_path, errno);
  if (!write_and_sync(file, target, text)) discard_and_fail(name, shown_path);
  return name;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string error_text(int error) { return std::generic_category().message(error); }

std::string read_text_file(const std::string& path, size_t limit_mib) {
  const Descriptor file = open_for_reading(path);
  if (!file) fail_to_read(path, errno);
  std::string bytes;
  std::array<char, 65536> block{};
  while (const ssize_t count = read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to_read(path, errno);
    bytes.append(block.data(), static_cast<size_t>(count));
    if (bytes.size() > limit_mib << 20U) {
      throw InputError(
          fmt::format("{}: larger than the limit of {} MiB. Check that it is the right file.", path, limit_mib));
    }
  }
  return decode_text(bytes);
}

bool write_all(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(fd, text.data(), text.size());
    if (count < 0 && errno == EINTR) continue;
    // A terminal or a pipe may have been left non-blocking by another program.
    if (count < 0 && errno == EAGAIN) {
      wait_until_writable(fd);
      continue;
    }
    if (count <= 0) return false;
    text.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

void require_writable(const std::string& path) {
  if (is_stream(path)) return;
  const fs::path target = resolved(path);
  std::error_code ignored;
  if (fs::is_directory(target, ignored)) fail_to_write(path, EISDIR);
  // A rename would replace even a read-only file, so check for that here.
  if (access(target.c_str(), W_OK) != 0 && errno == EACCES && fs::exists(target, ignored))
    throw InputError(path + " is read-only, so it was not overwritten. Give --output another name.");
  if (access((target.parent_path() / ".").c_str(), W_OK) != 0) fail_to_write(path, errno);
}

void write_atomically(const std::string& path, std::string_view text) {
  if (is_stream(path)) {
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream || !write_all(stream.get(), text)) fail_to_write(path, errno);
    return;
  }
  const fs::path target = resolved(path);
  const std::string temporary = write_temporary(target, text, path);
  if (rename(temporary.c_str(), target.c_str()) != 0) discard_and_fail(temporary, path);
}

void guard_standard_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) >= 0) continue;
    // It is opened in the wrong direction, so that reading or writing the stream still fails.
    const int direction = fd == STDIN_FILENO ? O_WRONLY : O_RDONLY;
    open("/dev/null", direction | O_CLOEXEC);
  }
}

}  // namespace reports
