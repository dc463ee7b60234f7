#include "bench/runner/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "bench/system/process.h"
#include "bench/system/sysfs.h"
#include "reports/support/text.h"

namespace bench {
namespace {

namespace fs = std::filesystem;
using reports::Descriptor;
using reports::Finding;
using reports::Severity;

/// Empty if the user has no home.
fs::path folder() {
  const auto variable = [](const char* name) {
    return fs::path(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  if (variable("XDG_STATE_HOME").is_absolute()) return variable("XDG_STATE_HOME") / "gpubench";
  return variable("HOME").is_absolute() ? variable("HOME") / ".local/state/gpubench" : fs::path();
}

/// Machines may share a home folder, and a simulated run must not accuse a real PSU.
std::string prefix(bool simulated) {
  utsname names{};
  uname(&names);
  std::string host = static_cast<const char*>(names.nodename);
  std::ranges::replace(host, '/', '_');
  return fmt::format("{}@{}@", simulated ? "simulated-soak" : "soak", host);
}

Finding finding_of(const fs::path& path) {
  std::ifstream file(path);
  std::string boot;
  std::getline(file, boot);
  std::string stage = "its start";
  // A power cut can leave half a line, or zeros, at the end.
  for (std::string line; std::getline(file, line) && !file.eof();) {
    if (!line.empty() && line.find('\0') == std::string::npos) stage = reports::printable(line.substr(0, 200));
  }
  if (boot == boot_id()) {
    return {"soak_killed", Severity::note, std::nullopt,
            "An earlier soak was killed during " + stage + ". The machine stayed up.", "Run it again for a result."};
  }
  return {"power_cut",
          Severity::warning,
          std::nullopt,
          "The machine went down in an earlier soak, during " + stage + ".",
          "Unless someone turned it off: use a larger or an ATX 3 PSU, and a cable of its own for each plug. Until "
          "then, lock the clocks lower with `nvidia-smi -lgc`.",
          stage.starts_with("bursts")
              ? "The PSU trips on the spikes of cards that start together. A power cap acts too slowly to prevent that."
              : "The PSU or the circuit is overloaded, or a part overheats.",
          "Training on all cards can do the same."};
}

}  // namespace

Journal::Journal(bool simulated) {
  const fs::path home = folder();
  if (home.empty()) {
    problem_ = "neither XDG_STATE_HOME nor HOME is set";
    return;
  }
  std::error_code ignored;
  fs::create_directories(home, ignored);
  std::string name = home / (prefix(simulated) + "XXXXXX");
  Descriptor file(mkostemp(name.data(), O_APPEND | O_CLOEXEC));
  if (file) flock(file.get(), LOCK_EX);
  if (!file || !reports::write_all(file.get(), boot_id() + '\n') || fsync(file.get()) != 0) {
    problem_ = reports::error_text(errno);
    if (file) unlink(name.c_str());
    return;
  }
  // A new file, and each new folder above it, survives a power cut only once its own folder is synced.
  for (fs::path above = home; above.has_relative_path(); above = above.parent_path()) {
    if (const Descriptor directory(open(above.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); directory)
      fsync(directory.get());
  }
  path_ = name;
  file_ = std::move(file);
}

Journal::~Journal() {
  if (file_) unlink(path_.c_str());
}

void Unfinished::forget() const {
  for (const fs::path& file : files) unlink(file.c_str());
}

Unfinished read_unfinished(bool simulated) {
  Unfinished found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder(), ignored)) {
    // An empty one is about to be locked.
    if (!entry.path().filename().string().starts_with(prefix(simulated)) || !entry.is_regular_file(ignored) ||
        entry.file_size(ignored) == 0)
      continue;
    const Descriptor file(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || (flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)) continue;
    found.findings.push_back(finding_of(entry.path()));
    found.files.push_back(entry.path());
  }
  return found;
}

}  // namespace bench
