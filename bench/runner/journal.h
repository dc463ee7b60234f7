#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reports/support/files.h"
#include "reports/support/finding.h"

namespace bench {

/// A file that a soak's workers sync as they go, and that is removed when the soak ends. One that is left tells of a
/// power cut. It is locked meanwhile, so that a run beside it does not take it for one.
class Journal {
 public:
  /// Never throws: `problem` says if there is no journal.
  explicit Journal(bool simulated);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// -1 if there is none.
  int fd() const { return file_.get(); }
  const std::string& problem() const { return problem_; }

 private:
  std::filesystem::path path_;
  reports::Descriptor file_;
  std::string problem_;
};

/// What the journals of this machine's unfinished soaks tell.
struct Unfinished {
  std::vector<reports::Finding> findings;
  std::vector<std::filesystem::path> files;

  /// Once the findings are in a report.
  void forget() const;
};

Unfinished read_unfinished(bool simulated);

}  // namespace bench
