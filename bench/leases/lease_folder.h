#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/leases/claims.h"
#include "reports/support/files.h"

namespace bench::leases {

/// A file that stands for a lease or a ticket for as long as it is locked. It is removed with this object.
class Claim {
 public:
  Claim(int folder, std::string name, reports::Descriptor file)
      : folder_(folder), name_(std::move(name)), file_(std::move(file)) {}
  Claim(Claim&&) = default;
  Claim& operator=(Claim&&) = delete;
  ~Claim();

  /// Shows that the holder is not stopped. False if the file was removed.
  bool touch() const;
  /// Lets the lock pass to the program that this process becomes, and to its children.
  void keep_across_exec();

 private:
  int folder_;
  std::string name_;
  reports::Descriptor file_;
};

/// The folder in which all users of the machine keep their leases and tickets. docs/sharing.md describes it.
/// It must outlive its claims. Whatever fails throws Unavailable.
class LeaseFolder {
 public:
  /// Makes the folder if it is absent.
  explicit LeaseFolder(const std::string& program);

  /// Runs the step while no other process is in one, and clears away what dead holders left. False if the folder stayed
  /// locked for a few seconds.
  bool exclusively(const std::function<void()>& step);
  std::string why_locked() const;
  /// Whether someone has removed it since it was opened.
  bool is_gone() const;

  std::vector<Lease> leases() const;
  /// First come first.
  std::vector<Ticket> queue() const;

  /// These two belong inside `exclusively`. A ticket that is written again keeps its `number`, which starts at 0.
  Claim lease(const std::string& card) const;
  Claim enqueue(const Demand& demand, int64_t& number) const;

  const Holder& self() const { return self_; }

 private:
  struct Entry;
  std::vector<Entry> live_entries(const std::string& kind) const;
  Claim claim(const std::string& kind, const std::string& key, const Demand& demand) const;
  [[noreturn]] void fail(const std::string& problem) const;

  std::string path_;
  reports::Descriptor folder_;
  Holder self_;
  bool exclusive_ = false;
};

}  // namespace bench::leases
