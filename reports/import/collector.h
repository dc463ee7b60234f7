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

  /// The card's id. Throws InputError if it had another name before.
  std::string gpu(double index, const std::string& name = "");
  Gpu& card(double index);

  /// A figure of `tool`'s. One of a case that is already there becomes another sample of it, and zero is left out.
  void add(const char* tool, Result result, double value);
  /// A case that gave no figure.
  void add_failure(const char* tool, Result result, Status status, const std::string& reason);
  /// Says what a file held that a report has no place for.
  void leave_out(const std::string& what);
  void mark_cut_short() { report.complete = false; }

  /// How many figures and failures it has been given.
  size_t found() const { return found_; }
  Report finish();

  Report report;

 private:
  Result& case_of(const char* tool, Result result);

  std::string path_;
  std::map<int, Gpu> gpus_;
  std::map<std::tuple<std::string, std::string, std::string, Params>, size_t> places_;
  std::vector<std::string> left_out_;
  size_t found_ = 0;
};

using Lines = std::vector<std::string>;

// Each reader takes what is its tool's from the file, and passes over the rest.
void read_bandwidth_test(const Lines& lines, Collector& collector);
void read_fio(const Lines& lines, Collector& collector);
void read_gdsio(const Lines& lines, Collector& collector);
void read_gpu_burn(const Lines& lines, Collector& collector);
void read_nccl_tests(const Lines& lines, Collector& collector);
void read_nvbandwidth(const Lines& lines, Collector& collector);
void read_p2p_test(const Lines& lines, Collector& collector);

}  // namespace reports
