#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "reports/model/report.h"

namespace reports {

/// Gathers what the readers find into one report.
class Collector {
 public:
  /// Names the file in errors from here on.
  void begin_file(const std::string& path) { path_ = path; }
  const std::string& path() const { return path_; }
  [[noreturn]] void fail(const std::string& problem) const;

  /// Adds the card if it is new, and returns its id. Throws InputError if earlier output gave it another name.
  std::string gpu(double index, const std::string& name = "");
  Gpu& card(double index);

  /// Adds a measurement. If its case exists already, it becomes another sample.
  /// Zero and implausible values are ignored.
  void add(const char* tool, Result result, double value);
  /// Adds a case that has no measurement.
  void add_failure(const char* tool, Result result, Status status, const std::string& reason);
  /// Notes data in the file that a report cannot represent.
  void note_skipped(const std::string& what);
  void mark_incomplete() { report.complete = false; }

  /// The number of measurements and failures added so far.
  size_t found() const { return found_; }
  Report finish();

  Report report;

 private:
  Result& case_of(const char* tool, Result result);

  std::string path_;
  std::map<int, Gpu> gpus_;
  std::map<std::tuple<std::string, std::string, std::string, Params>, size_t> index_by_case_;
  std::vector<std::string> skipped_;
  size_t found_ = 0;
};

using Lines = std::vector<std::string>;

// Each reader parses its own tool's output, and ignores all other lines.
void read_bandwidth_test(const Lines& lines, Collector& collector);
void read_fio(const Lines& lines, Collector& collector);
void read_gdsio(const Lines& lines, Collector& collector);
void read_gpu_burn(const Lines& lines, Collector& collector);
void read_nccl_tests(const Lines& lines, Collector& collector);
void read_nvbandwidth(const Lines& lines, Collector& collector);
void read_p2p_test(const Lines& lines, Collector& collector);

}  // namespace reports
