#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reports/support/files.h"
#include "reports/support/finding.h"

namespace bench {

/// A file to which a soak's workers sync their progress, and that is removed when the soak ends. A leftover one points
/// to a power cut. It is locked while in use, so that a concurrent run does not mistake it for a leftover.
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

/// The journals of this machine's unfinished soaks, and a finding for each.
struct LeftoverJournals {
  std::vector<reports::Finding> findings;
  std::vector<std::filesystem::path> files;

  /// Call it once the findings are in a report.
  void remove_files() const;
};

LeftoverJournals read_leftover_journals(bool simulated);

}  // namespace bench
