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
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace bench::leases {

void fields(auto& field, Demand& demand) {
  field("count", demand.count);
  field("min_free_bytes", demand.min_free_bytes);
  field("allow_busy", demand.allow_busy);
  field("cards", demand.cards);
  field("inherited", demand.inherited);
}

void fields(auto& field, Holder& holder) {
  field("pid", holder.process.pid);
  field("start_ticks", holder.process.start_ticks);
  field("world", holder.process.world);
  field("program", holder.program);
  field("since", holder.since);
}

namespace {

namespace fs = std::filesystem;
using reports::Descriptor;

constexpr double kLockSeconds = 5;
constexpr double kStalledSeconds = 10;
constexpr size_t kMaxFileBytes = 16384;
// Shell scripts and programs take the low numbers for their own redirections.
constexpr int kLowestKeptFd = 200;
// A planted link is not followed, and a planted pipe does not block.
constexpr int kCarefulRead = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

std::string folder_path() {
  if (const char* chosen = std::getenv("GPUBENCH_LEASE_DIR"); chosen != nullptr && *chosen != '\0') {
    // A trailing slash would make the kernel follow a link.
    const fs::path path = fs::absolute(chosen).lexically_normal();
    return path.has_filename() ? path : path.parent_path();
  }
  // By mode and not by access, so that root decides as everyone else does.
  struct stat locks{};
  return stat("/run/lock", &locks) == 0 && (locks.st_mode & S_IWOTH) != 0 ? "/run/lock/gpubench"
                                                                          : "/tmp/gpubench-leases";
}

std::string new_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

/// Holds the lock on the folder. Ctrl-Z meanwhile would hold up everyone, so it has to wait.
class Exclusion {
 public:
  Exclusion(int folder, bool& held) : folder_(folder), held_(held) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    sigprocmask(SIG_BLOCK, &stop, &mask_);
    held_ = flock(folder_, LOCK_EX | LOCK_NB) == 0;
  }
  Exclusion(const Exclusion&) = delete;
  Exclusion& operator=(const Exclusion&) = delete;
  ~Exclusion() {
    if (std::exchange(held_, false)) flock(folder_, LOCK_UN);
    sigprocmask(SIG_SETMASK, &mask_, nullptr);
  }

 private:
  int folder_;
  bool& held_;
  sigset_t mask_{};
};

void read_content(int file, Holder& holder, Demand& demand) {
  std::string text(kMaxFileBytes, '\0');
  text.resize(static_cast<size_t>(std::max<ssize_t>(read(file, text.data(), text.size()), 0)));
  try {
    const reports::Json json = reports::parse_json(text, "claim");
    holder = reports::read_as<Holder>(json, "claim");
    demand = reports::read_as<Demand>(json, "claim");
  } catch (const reports::InputError&) {
    // The name and the lock say all that matters.
    holder = {};
  }
}

}  // namespace

Claim::~Claim() {
  if (file_) unlinkat(folder_, name_.c_str(), 0);
}

bool Claim::touch() const {
  struct stat status{};
  futimens(file_.get(), nullptr);
  return fstat(file_.get(), &status) == 0 && status.st_nlink > 0;
}

void Claim::keep_across_exec() {
  if (Descriptor high(fcntl(file_.get(), F_DUPFD, kLowestKeptFd)); high) file_ = std::move(high);
  fcntl(file_.get(), F_SETFD, 0);
}

/// A file named KIND.KEY.TOKEN.
struct LeaseFolder::Entry {
  std::string key;
  Holder holder;
  Demand demand;
  double silent_s = 0;
};

LeaseFolder::LeaseFolder(const std::string& program)
    : path_(folder_path()), self_{geteuid(), new_token(), own_mark(), program.substr(0, 200)} {
  std::error_code ignored;
  fs::create_directories(fs::path(path_).parent_path(), ignored);
  // Open to all from its first moment, like /tmp.
  const mode_t mask = umask(0);
  const int error = mkdir(path_.c_str(), 01777) == 0 ? 0 : errno;
  umask(mask);
  folder_ = Descriptor(open(path_.c_str(), kCarefulRead | O_DIRECTORY));
  if (folder_) return;
  const std::string reason = reports::error_text(error != 0 && error != EEXIST ? error : errno);
  fail(fs::is_symlink(path_, ignored) ? "is a link, which is not followed" : "cannot be opened: " + reason);
}

void LeaseFolder::fail(const std::string& problem) const {
  throw Unavailable(
      fmt::format("the lease folder {} {}. It must be a folder with mode 1777: remove or mend it, or set "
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

bool LeaseFolder::exclusively(const std::function<void()>& step) {
  for (const Stopwatch watch; watch.seconds() < kLockSeconds;) {
    if (const Exclusion exclusion(folder_.get(), exclusive_); exclusive_) {
      live_entries("draft");
      step();
      return true;
    }
    // Longer and unequal pauses keep a crowd from starving the one that holds the lock.
    usleep(static_cast<useconds_t>(500 + self_.process.pid % 500 + std::min(watch.seconds() * 5e4, 2e4)));
  }
  return false;
}

std::vector<LeaseFolder::Entry> LeaseFolder::live_entries(const std::string& kind) const {
  const int again = openat(folder_.get(), ".", kCarefulRead);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(again < 0 ? nullptr : fdopendir(again), closedir);
  if (!listing) fail("cannot be read: " + reports::error_text(errno));
  std::vector<Entry> entries;
  while (const dirent* item = readdir(listing.get())) {
    const std::string name = static_cast<const char*>(item->d_name);
    const std::vector<std::string> parts = reports::split(name, '.');
    if (parts.size() != 3 || parts[0] != kind || parts[2].size() != self_.token.size()) continue;
    const Descriptor file(openat(folder_.get(), name.c_str(), kCarefulRead));
    // A lease that merely could not be opened must not pass for none.
    if (!file && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
      fail("cannot be read: " + reports::error_text(errno));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    // Shared, so that two who look at once do not take each other for the holder.
    const bool locked = flock(file.get(), LOCK_SH | LOCK_NB) != 0;
    Entry entry{parts[1], {}, {}, std::abs(std::difftime(std::time(nullptr), status.st_mtime))};
    read_content(file.get(), entry.holder, entry.demand);
    entry.holder.user = status.st_uid;
    entry.holder.token = parts[2];
    // Some programs close every descriptor that they inherit.
    if (locked || (kind == "lease" && is_running(entry.holder.process, status.st_uid))) {
      entries.push_back(std::move(entry));
    } else if (exclusive_) {
      unlinkat(folder_.get(), name.c_str(), 0);
    }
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
    found.push_back({std::move(entry.holder), std::strtoll(entry.key.substr(0, 15).c_str(), nullptr, 10),
                     std::move(entry.demand), entry.silent_s > kStalledSeconds});
  }
  std::ranges::sort(found, {}, &Ticket::number);
  return found;
}

Claim LeaseFolder::claim(const std::string& kind, const std::string& key, const Demand& demand) const {
  Holder holder = self_;
  holder.since = std::time(nullptr);
  reports::Json content = reports::write_json(holder);
  if (demand.count > 0) content.update(reports::write_json(demand));
  // It gets its name only once it is written and locked.
  const std::string draft = fmt::format("draft.{}.{}", key, self_.token);
  const std::string name = fmt::format("{}.{}.{}", kind, key, self_.token);
  const int folder = folder_.get();
  const Descriptor written(openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!written) fail("takes no new file: " + reports::error_text(errno));
  // A full disk leaves the file empty, which still makes a lease.
  reports::write_all(written.get(), reports::compact_json(content));
  Descriptor file(openat(folder, draft.c_str(), kCarefulRead));
  if (!file || flock(file.get(), LOCK_EX | LOCK_NB) != 0 || fchmod(file.get(), 0644) != 0 ||
      renameat(folder, draft.c_str(), folder, name.c_str()) != 0) {
    const std::string reason = reports::error_text(errno);
    unlinkat(folder, draft.c_str(), 0);
    fail("cannot hold a lock: " + reason);
  }
  return {folder, name, std::move(file)};
}

Claim LeaseFolder::lease(const std::string& card) const { return claim("lease", card, {}); }

Claim LeaseFolder::enqueue(const Demand& demand, int64_t& number) const {
  if (number == 0) {
    const std::vector<Ticket> ahead = queue();
    number = ahead.empty() ? 1 : std::max<int64_t>(ahead.back().number, 0) + 1;
  }
  return claim("wait", std::to_string(number), demand);
}

}  // namespace bench::leases
