#include "reports/support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "reports/support/encoding.h"
#include "reports/support/errors.h"
#include "reports/support/text.h"

namespace reports {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& path, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw InputError(fmt::format("cannot write {}: {}. {}", path, error_text(error),
                               full ? "Free some space, or give --output a file on another disk."
                                    : "Give --output a file in a folder that you can write to."));
}

/// Follows a link, so that the link survives and its target is replaced.
fs::path resolved(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : target;
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

mode_t mode_for(const fs::path& target) {
  struct stat existing{};
  if (stat(target.c_str(), &existing) == 0) return existing.st_mode & 0777U;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666U & ~mask;
}

void replace(const std::string& draft, const fs::path& target, const std::string& shown_path, bool is_whole) {
  if (is_whole && rename(draft.c_str(), target.c_str()) == 0) return;
  const int error = errno;
  unlink(draft.c_str());
  fail_to_write(shown_path, error);
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string error_text(int error) { return std::generic_category().message(error); }

std::string read_text_file(const std::string& path, size_t limit_mib) {
  const auto unreadable = [&path] {
    return InputError(fmt::format("cannot read {}: {}. Give the path of a file that you can read.",
                                  path.empty() ? "''" : path, error_text(errno)));
  };
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw unreadable();
  std::string bytes;
  std::array<char, 65536> block{};
  while (const ssize_t count = read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw unreadable();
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
    if (pollfd room{fd, POLLOUT, 0}; count < 0 && errno == EAGAIN && poll(&room, 1, -1) != 0) continue;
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
  // Renaming would replace even a file that its owner has protected.
  if (access(target.c_str(), W_OK) != 0 && errno == EACCES && fs::exists(target, ignored))
    throw InputError(path + " is read-only, and is left as it is. Give --output another name.");
  if (access((target.parent_path() / ".").c_str(), W_OK) != 0) fail_to_write(path, errno);
}

void write_atomically(const std::string& path, std::string_view text) {
  if (is_stream(path)) {
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream || !write_all(stream.get(), text)) fail_to_write(path, errno);
    return;
  }
  const fs::path target = resolved(path);
  std::string draft = target.parent_path() / ".gpubench-XXXXXX";
  // Some file systems have no modes; the text matters more.
  const auto fill = [&](const Descriptor& file) {
    fchmod(file.get(), mode_for(target));
    return write_all(file.get(), text) && fsync(file.get()) == 0;
  };
  // A draft that gets its name only when it is whole is not left behind by a kill.
  if (const Descriptor nameless(open(target.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)); nameless) {
    if (!fill(nameless)) fail_to_write(path, errno);
    const std::string handle = fmt::format("/proc/self/fd/{}", nameless.get());
    const std::string named = fmt::format("{}{}", draft, getpid());
    if (linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, named.c_str(), AT_SYMLINK_FOLLOW) == 0)
      return replace(named, target, path, true);
  }
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) fail_to_write(path, errno);
  replace(draft, target, path, fill(file));
}

void guard_standard_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Opened the wrong way, so that using it still fails.
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
  }
}

}  // namespace reports
