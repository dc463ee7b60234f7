#include "bench/runner/data_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "reports/support/errors.h"

namespace bench {
namespace {

using reports::Descriptor;
using reports::InputError;

/// The descriptor, or -1 with errno set.
int create_unnamed_file(const std::string& directory) {
  const int fd = open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR)) return fd;
  std::string name = directory + "/.gpubench-XXXXXX";
  const int named = mkostemp(name.data(), O_CLOEXEC);
  if (named >= 0) unlink(name.c_str());
  return named;
}

Descriptor open_user_file(const std::string& path) {
  // Opening a pipe would otherwise wait for a writer.
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) {
    throw InputError(
        fmt::format("--file: cannot read '{}': {}. Give a file that you can read.", path, reports::error_text(errno)));
  }
  const auto reject = [&path](const char* what_it_is) {
    return InputError(fmt::format("--file: '{}' is {}. Give one file, such as a model checkpoint.", path, what_it_is));
  };
  if (!S_ISREG(status.st_mode)) throw reject("not a plain file");
  if (status.st_size == 0) throw reject("empty");
  fcntl(file.get(), F_SETFL, 0);
  return file;
}

}  // namespace

Scratch open_scratch(const std::optional<std::string>& directory) {
  std::string chosen = directory.value_or(".");
  Descriptor file(create_unnamed_file(chosen));
  const bool not_writable = !file && errno != ENOSPC && errno != EDQUOT;
  if (not_writable && !directory) {
    chosen = "/var/tmp";
    file = Descriptor(create_unnamed_file(chosen));
  } else if (not_writable) {
    throw InputError(fmt::format("--dir: cannot make a scratch file in '{}': {}. Give a folder that you can write to.",
                                 chosen, reports::error_text(errno)));
  }
  std::error_code ignored;
  return {.file = std::move(file), .directory = std::filesystem::canonical(chosen, ignored), .read_only = not_writable};
}

bool DataFiles::uses_user_file(const Benchmark& benchmark) const {
  return benchmark.input == InputFile::scratch_or_users && user_file;
}

bool DataFiles::uses_scratch(const Benchmark& benchmark) const {
  return benchmark.input == InputFile::scratch || (benchmark.input == InputFile::scratch_or_users && !user_file);
}

DataFiles open_data_files(const Request& request) {
  DataFiles files;
  if (request.file) files.user_file = open_user_file(*request.file);
  const auto uses_scratch = [&files](const Benchmark& benchmark) { return files.uses_scratch(benchmark); };
  if (request.directory || std::ranges::any_of(request.benchmarks, uses_scratch))
    files.scratch = open_scratch(request.directory);
  return files;
}

}  // namespace bench
