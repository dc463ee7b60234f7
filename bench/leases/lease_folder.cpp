#include "bench/leases/lease_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <memory>
#include <random>

#include "bench/system/stopwatch.h"
#include "reports/support/environment.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace bench::leases {

void fields(auto& field, GpuRequest& request) {
  field("count", request.count);
  field("min_free_bytes", request.min_free_bytes);
  field("allow_busy", request.allow_busy);
  field("cards", request.cards);
  field("inherited", request.inherited);
}

void fields(auto& field, Holder& holder) {
  field("pid", holder.process.pid);
  field("start_ticks", holder.process.start_ticks);
  field("world", holder.process.pid_scope);
  field("program", holder.program);
  field("since", holder.since);
}

namespace {

namespace fs = std::filesystem;
using reports::Descriptor;

constexpr double kLockSeconds = 5;
constexpr double kStoppedAfterSeconds = 10;
constexpr size_t kTokenLength = 16;
constexpr size_t kMaxFileBytes = 16384;
// Shell scripts and programs take the low numbers for their own redirections.
constexpr int kLowestKeptFd = 200;
// Anyone can write to the folder, so a symlink must not be followed, and a FIFO must not block.
constexpr int kSafeReadFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

std::string folder_path() {
  if (const std::string chosen = reports::getenv_or("GPUBENCH_LEASE_DIR"); !chosen.empty()) {
    // A trailing slash would make the kernel follow a link.
    const fs::path path = fs::absolute(chosen).lexically_normal();
    return path.has_filename() ? path : path.parent_path();
  }
  // This tests the mode and not access(), so that root picks the same folder as everyone else.
  struct stat locks{};
  const bool open_to_all = stat("/run/lock", &locks) == 0 && (locks.st_mode & S_IWOTH) != 0;
  return open_to_all ? "/run/lock/gpubench" : "/tmp/gpubench-leases";
}

std::string new_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

/// Tries to take the folder's lock. It blocks Ctrl-Z meanwhile, because a stopped holder would hold up every user.
class FolderLock {
 public:
  FolderLock(int folder, bool& held) : folder_(folder), held_(held) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    sigprocmask(SIG_BLOCK, &stop, &mask_);
    held_ = flock(folder_, LOCK_EX | LOCK_NB) == 0;
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    if (std::exchange(held_, false)) flock(folder_, LOCK_UN);
    sigprocmask(SIG_SETMASK, &mask_, nullptr);
  }

 private:
  int folder_;
  bool& held_;
  sigset_t mask_{};
};

void read_content(int file, Holder& holder, GpuRequest& request) {
  std::string text(kMaxFileBytes, '\0');
  text.resize(static_cast<size_t>(std::max<ssize_t>(read(file, text.data(), text.size()), 0)));
  try {
    const reports::Json json = reports::parse_json(text, "claim");
    holder = reports::read_as<Holder>(json, "claim");
    request = reports::read_as<GpuRequest>(json, "claim");
  } catch (const reports::InputError&) {
    // A corrupt file still counts, because its name and its lock make the lease.
    holder = {};
  }
}

bool is_name_of_kind(const std::vector<std::string>& parts, const std::string& kind) {
  return parts.size() == 3 && parts[0] == kind && parts[2].size() == kTokenLength;
}

bool is_out_of_resources(int error) { return error == EMFILE || error == ENFILE || error == ENOMEM; }

bool is_regular_file(const Descriptor& file, struct stat& status) {
  return file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

LockFile::~LockFile() {
  if (file_) unlinkat(folder_, name_.c_str(), 0);
}

bool LockFile::touch() const {
  struct stat status{};
  futimens(file_.get(), nullptr);
  return fstat(file_.get(), &status) == 0 && status.st_nlink > 0;
}

void LockFile::keep_across_exec() {
  if (Descriptor high(fcntl(file_.get(), F_DUPFD, kLowestKeptFd)); high) file_ = std::move(high);
  fcntl(file_.get(), F_SETFD, 0);
}

/// A file named KIND.KEY.TOKEN.
struct LeaseFolder::Entry {
  std::string key;
  Holder holder;
  GpuRequest request;
  double seconds_since_touch = 0;
};

LeaseFolder::LeaseFolder(const std::string& program)
    : path_(folder_path()),
      self_{.user = geteuid(), .token = new_token(), .process = own_identity(), .program = program.substr(0, 200)} {
  std::error_code ignored;
  fs::create_directories(fs::path(path_).parent_path(), ignored);
  // Without the umask, it is writable by all from the start, like /tmp.
  const mode_t mask = umask(0);
  const bool mkdir_failed = mkdir(path_.c_str(), 01777) != 0 && errno != EEXIST;
  const int mkdir_error = errno;
  umask(mask);
  folder_ = Descriptor(open(path_.c_str(), kSafeReadFlags | O_DIRECTORY));
  if (folder_) return;
  const int error = mkdir_failed ? mkdir_error : errno;
  if (fs::is_symlink(path_, ignored)) fail("is a link, which is not followed");
  fail("cannot be opened: " + reports::error_text(error));
}

void LeaseFolder::fail(const std::string& problem) const {
  throw Unavailable(
      fmt::format("the lease folder {} {}. It must be a folder with mode 1777: remove or fix it, or set "
                  "GPUBENCH_LEASE_DIR for all users.",
                  path_, problem));
}

std::string LeaseFolder::why_locked() const {
  return fmt::format("the lease folder {} stayed locked for {:g} s. `lslocks` names the process that holds it.", path_,
                     kLockSeconds);
}

bool LeaseFolder::is_gone() const {
  struct stat status{};
  return fstat(folder_.get(), &status) == 0 && status.st_nlink == 0;
}

bool LeaseFolder::with_lock(const std::function<void()>& step) {
  for (const Stopwatch watch; watch.seconds() < kLockSeconds;) {
    if (const FolderLock lock(folder_.get(), locked_); locked_) {
      // Listing them under the lock removes the drafts of dead processes.
      live_entries("draft");
      step();
      return true;
    }
    // Backoff with jitter, so that many waiters do not starve the lock's holder of CPU time.
    usleep(static_cast<useconds_t>(500 + self_.process.pid % 500 + std::min(watch.seconds() * 5e4, 2e4)));
  }
  return false;
}

/// Nothing if the file is of another kind or its holder is gone. Under the folder's lock, such a stale file is removed.
std::optional<LeaseFolder::Entry> LeaseFolder::read_if_live(const std::string& name, const std::string& kind) const {
  const std::vector<std::string> parts = reports::split(name, '.');
  if (!is_name_of_kind(parts, kind)) return std::nullopt;
  const Descriptor file(openat(folder_.get(), name.c_str(), kSafeReadFlags));
  // A lease must not look absent just because this process could not open it.
  if (!file && is_out_of_resources(errno)) fail("cannot be read: " + reports::error_text(errno));
  struct stat status{};
  if (!is_regular_file(file, status)) return std::nullopt;
  // A shared lock, so that two readers do not take each other for the holder.
  const bool held = flock(file.get(), LOCK_SH | LOCK_NB) != 0;
  Entry entry{.key = parts[1], .seconds_since_touch = std::abs(std::difftime(std::time(nullptr), status.st_mtime))};
  read_content(file.get(), entry.holder, entry.request);
  entry.holder.user = status.st_uid;
  entry.holder.token = parts[2];
  if (held) return entry;
  // Some programs close every descriptor that they inherit, so a lease also lasts while its process runs.
  if (kind == "lease" && is_running(entry.holder.process, status.st_uid)) return entry;
  if (locked_) unlinkat(folder_.get(), name.c_str(), 0);
  return std::nullopt;
}

std::vector<LeaseFolder::Entry> LeaseFolder::live_entries(const std::string& kind) const {
  const int reopened = openat(folder_.get(), ".", kSafeReadFlags);
  std::unique_ptr<DIR, int (*)(DIR*)> listing(nullptr, closedir);
  if (reopened >= 0) listing.reset(fdopendir(reopened));
  if (!listing) fail("cannot be read: " + reports::error_text(errno));
  std::vector<Entry> entries;
  while (const dirent* item = readdir(listing.get())) {
    if (auto entry = read_if_live(static_cast<const char*>(item->d_name), kind)) entries.push_back(std::move(*entry));
  }
  return entries;
}

std::vector<Lease> LeaseFolder::leases() const {
  std::vector<Lease> found;
  for (Entry& entry : live_entries("lease")) found.push_back({std::move(entry.holder), std::move(entry.key)});
  return found;
}

std::vector<Ticket> LeaseFolder::queue() const {
  std::vector<Ticket> found;
  for (Entry& entry : live_entries("wait")) {
    found.push_back({.holder = std::move(entry.holder),
                     .number = std::strtoll(entry.key.substr(0, 15).c_str(), nullptr, 10),
                     .request = std::move(entry.request),
                     .stopped = entry.seconds_since_touch > kStoppedAfterSeconds});
  }
  std::ranges::sort(found, {}, &Ticket::number);
  return found;
}

LockFile LeaseFolder::create_file(const std::string& kind, const std::string& key, const GpuRequest& request) const {
  Holder holder = self_;
  holder.since = std::time(nullptr);
  reports::Json content = reports::write_json(holder);
  if (request.count > 0) content.update(reports::write_json(request));
  // The file gets its final name only once it is written and locked.
  const std::string draft = fmt::format("draft.{}.{}", key, self_.token);
  const std::string name = fmt::format("{}.{}.{}", kind, key, self_.token);
  const int folder = folder_.get();
  const Descriptor written(openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!written) fail("takes no new file: " + reports::error_text(errno));
  // A full disk leaves the file empty, which still counts as a lease.
  reports::write_all(written.get(), reports::compact_json(content));
  Descriptor file(openat(folder, draft.c_str(), kSafeReadFlags));
  if (!file || flock(file.get(), LOCK_EX | LOCK_NB) != 0 || fchmod(file.get(), 0644) != 0 ||
      renameat(folder, draft.c_str(), folder, name.c_str()) != 0) {
    const std::string reason = reports::error_text(errno);
    unlinkat(folder, draft.c_str(), 0);
    fail("cannot hold a lock: " + reason);
  }
  return {folder, name, std::move(file)};
}

LockFile LeaseFolder::lease(const std::string& card) const { return create_file("lease", card, {}); }

LockFile LeaseFolder::enqueue(const GpuRequest& request, int64_t& number) const {
  if (number == 0) {
    const std::vector<Ticket> ahead = queue();
    number = ahead.empty() ? 1 : std::max<int64_t>(ahead.back().number, 0) + 1;
  }
  return create_file("wait", std::to_string(number), request);
}

}  // namespace bench::leases
