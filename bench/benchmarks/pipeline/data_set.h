#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "bench/benchmarks/disk/read_proof.h"
#include "bench/worker/job.h"

namespace bench::pipeline {

/// JPEG files on disk, generated or the user's, and the same images preprocessed. Whatever is generated is kept in
/// the scratch file.
class DataSet {
 public:
  /// Throws Unavailable if the disk is full or no image can be decoded.
  explicit DataSet(const Job& job);

  /// Unless the job says otherwise, it leaves nothing in the page cache, as in a data set larger than RAM.
  /// Any index is valid. Empty if the file has gone.
  void read(size_t index, bool preprocessed, std::vector<std::byte>& bytes) const;

  /// For the file system that holds the JPEG files.
  ReadAccounting accounting() const;
  size_t images() const { return jpegs_.size(); }
  int broken_files() const { return broken_; }

 private:
  struct Entry {
    /// Empty for the scratch file.
    std::string path;
    size_t offset = 0;
    size_t bytes = 0;
  };

  void read(const Entry& entry, std::vector<std::byte>& bytes) const;
  Entry append(std::span<const std::byte> bytes);
  void take_folder(const std::string& folder, size_t max_files);
  void generate_jpegs(size_t count);
  void preprocess_images(size_t count);

  bool cached_;
  std::vector<Entry> jpegs_, preprocessed_;
  size_t scratch_end_ = 0;
  int broken_ = 0;
};

}  // namespace bench::pipeline
