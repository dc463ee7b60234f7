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
#include "reports/support/environment.h"
#include "reports/support/text.h"

namespace bench {
namespace {

namespace fs = std::filesystem;
using reports::Descriptor;
using reports::Finding;
using reports::Severity;

/// Empty if the user has no home.
fs::path folder() {
  if (const fs::path state = reports::getenv_or("XDG_STATE_HOME"); state.is_absolute()) return state / "gpubench";
  if (const fs::path home = reports::getenv_or("HOME"); home.is_absolute()) return home / ".local/state/gpubench";
  return {};
}

/// Machines may share a home folder, and a simulated run must not produce a warning about a real PSU.
std::string prefix(bool simulated) {
  utsname names{};
  uname(&names);
  std::string host = static_cast<const char*>(names.nodename);
  std::ranges::replace(host, '/', '_');
  const char* kind = simulated ? "simulated-soak" : "soak";
  return fmt::format("{}@{}@", kind, host);
}

const char* likely_cause_of_power_cut(const std::string& stage) {
  if (stage.starts_with("bursts"))
    return "The PSU trips on the spikes of cards that start together. A power cap acts too slowly to prevent that.";
  return "The PSU or the circuit is overloaded, or a part overheats.";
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
    return {.code = "soak_killed",
            .severity = Severity::note,
            .message = "An earlier soak was killed during " + stage + ". The machine stayed up.",
            .remedy = "Run it again for a result."};
  }
  return {.code = "power_cut",
          .severity = Severity::warning,
          .message = "The machine went down in an earlier soak, during " + stage + ".",
          .remedy =
              "Unless someone turned it off: use a larger or an ATX 3 PSU, and a separate cable for each plug. "
              "Until then, lock the clocks lower with `nvidia-smi -lgc`.",
          .cause = likely_cause_of_power_cut(stage),
          .cost = "Training on all cards can do the same."};
}

/// A new file, and each new folder above it, survives a power cut only once the folder that holds it is synced.
void sync_folder_and_parents(const fs::path& path) {
  for (fs::path above = path; above.has_relative_path(); above = above.parent_path()) {
    if (const Descriptor directory(open(above.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); directory)
      fsync(directory.get());
  }
}

/// An empty journal does not count, because its run is about to lock it.
bool is_written_journal(const fs::directory_entry& entry, bool simulated) {
  std::error_code ignored;
  return entry.path().filename().string().starts_with(prefix(simulated)) && entry.is_regular_file(ignored) &&
         entry.file_size(ignored) != 0;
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
  sync_folder_and_parents(home);
  path_ = name;
  file_ = std::move(file);
}

Journal::~Journal() {
  if (file_) unlink(path_.c_str());
}

void LeftoverJournals::remove_files() const {
  for (const fs::path& file : files) unlink(file.c_str());
}

LeftoverJournals read_leftover_journals(bool simulated) {
  LeftoverJournals found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder(), ignored)) {
    if (!is_written_journal(entry, simulated)) continue;
    const Descriptor file(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) continue;
    const bool in_use = flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (in_use) continue;
    found.findings.push_back(finding_of(entry.path()));
    found.files.push_back(entry.path());
  }
  return found;
}

}  // namespace bench
