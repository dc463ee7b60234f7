#include "bench/runner/data_source.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "reports/support/errors.h"

namespace bench {
namespace {

using reports::Descriptor;
using reports::InputError;

/// The descriptor, or -1 with errno set.
int create_nameless(const std::string& directory) {
  const int fd = open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR)) return fd;
  std::string name = directory + "/.gpubench-XXXXXX";
  const int named = mkostemp(name.data(), O_CLOEXEC);
  if (named >= 0) unlink(name.c_str());
  return named;
}

}  // namespace

Scratch open_scratch(const std::optional<std::string>& directory) {
  std::string chosen = directory.value_or(".");
  Descriptor file(create_nameless(chosen));
  const bool refused = !file && errno != ENOSPC && errno != EDQUOT;
  if (refused && !directory) {
    chosen = "/var/tmp";
    file = Descriptor(create_nameless(chosen));
  } else if (refused) {
    throw InputError(fmt::format("--dir: cannot make a scratch file in '{}': {}. Give a folder that you can write to.",
                                 chosen, reports::error_text(errno)));
  }
  std::error_code ignored;
  return {std::move(file), std::filesystem::canonical(chosen, ignored), refused};
}

Descriptor open_user_file(const std::string& path) {
  // Opening a pipe would otherwise wait for a writer.
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) {
    throw InputError(
        fmt::format("--file: cannot read '{}': {}. Give a file that you can read.", path, reports::error_text(errno)));
  }
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    throw InputError(fmt::format("--file: '{}' is {}. Give one file, such as a model checkpoint.", path,
                                 S_ISREG(status.st_mode) ? "empty" : "not a plain file"));
  }
  fcntl(file.get(), F_SETFL, 0);
  return file;
}

}  // namespace bench
