#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/leases/lease.h"
#include "reports/support/files.h"

namespace bench::leases {

/// A file that stands for a lease or a ticket for as long as it is locked. It is removed with this object.
class LockFile {
 public:
  LockFile(int folder, std::string name, reports::Descriptor file)
      : folder_(folder), name_(std::move(name)), file_(std::move(file)) {}
  LockFile(LockFile&&) = default;
  LockFile& operator=(LockFile&&) = delete;
  ~LockFile();

  /// Updates the file's time, which shows that the holder is not stopped. False if the file was removed.
  bool touch() const;
  /// Keeps the lock open across exec, for the new program and its children.
  void keep_across_exec();

 private:
  int folder_;
  std::string name_;
  reports::Descriptor file_;
};

/// The folder in which all users of the machine keep their leases and tickets. docs/shared-gpus.md describes it.
/// It must outlive its lock files. Every failure throws Unavailable.
class LeaseFolder {
 public:
  /// Makes the folder if it is absent.
  explicit LeaseFolder(const std::string& program);

  /// Takes the folder's lock, removes the files of dead holders, and runs the step. False if the lock could not be
  /// taken within a few seconds.
  bool with_lock(const std::function<void()>& step);
  std::string why_locked() const;
  /// Whether someone has removed it since it was opened.
  bool is_gone() const;

  std::vector<Lease> leases() const;
  /// In order of arrival.
  std::vector<Ticket> queue() const;

  /// Call these two inside `with_lock`. A `number` of 0 is replaced by the next in the queue, and any other is kept.
  LockFile lease(const std::string& card) const;
  LockFile enqueue(const GpuRequest& request, int64_t& number) const;

  const Holder& self() const { return self_; }

 private:
  struct Entry;
  std::vector<Entry> live_entries(const std::string& kind) const;
  std::optional<Entry> read_if_live(const std::string& name, const std::string& kind) const;
  LockFile create_file(const std::string& kind, const std::string& key, const GpuRequest& request) const;
  [[noreturn]] void fail(const std::string& problem) const;

  std::string path_;
  reports::Descriptor folder_;
  Holder self_;
  bool locked_ = false;
};

}  // namespace bench::leases
