#include <fmt/core.h>

#include <algorithm>

#include "reports/import/scan.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr const char* kFio = "fio";

struct Throughput {
  std::optional<double> bytes_per_s;
  double kib_per_s = 0;

  double rate() const { return bytes_per_s.value_or(kib_per_s * kKiB); }
};

void fields(auto& field, Throughput& throughput) {
  field("bw_bytes", throughput.bytes_per_s);
  field("bw", throughput.kib_per_s);
}

struct Job {
  std::string name;
  int group = 0;
  /// Which run of fio in the log it is of.
  int run = 0;
  int error = 0;
  Params options;
  Throughput read;
  Throughput write;
  /// The number of parallel jobs whose throughput this sums.
  double copies = 1;
};

void fields(auto& field, Job& job) {
  field("jobname", job.name);
  field("groupid", job.group);
  field("error", job.error);
  field("job options", job.options);
  field("read", job.read);
  field("write", job.write);
}

/// To fio, "4k" and "4KiB" are both 4,096.
std::optional<double> size_of(const std::string& text) {
  const auto number = leading_number(text);
  const size_t suffix = text.find_first_not_of("0123456789.");
  if (!number || suffix == std::string::npos) return number;
  switch (lower(text)[suffix]) {
    case 'k':
      return *number * kKiB;
    case 'm':
      return *number * kMiB;
    case 'g':
      return *number * kGiB;
    default:
      return number;
  }
}

/// A synchronous engine has one request in flight, whatever iodepth says.
double queue_depth_of(const Job& job) {
  const std::string engine = text_of(job.options, "ioengine");
  const bool is_synchronous = engine.empty() || engine.ends_with("sync") || engine == "pvsync2" || engine == "mmap";
  if (is_synchronous) return job.copies;
  return job.copies * leading_number(text_of(job.options, "iodepth")).value_or(1);
}

Result case_of(const Job& job, const char* benchmark) {
  Result result{.benchmark = benchmark, .device = "disk", .unit = "B/s"};
  const std::string mode = text_of(job.options, "rw") + text_of(job.options, "readwrite");
  if (!mode.empty()) {
    result.params["pattern"] = mode.starts_with("rand") ? "random" : "sequential";
    result.params["queue_depth"] = to_integer(queue_depth_of(job));
  }
  if (const auto block = size_of(text_of(job.options, "bs") + text_of(job.options, "blocksize")))
    result.params["block_bytes"] = to_integer(*block);
  // Old releases print no options, so only the name tells one job from another.
  if (result.params.size() < 3) result.params["job"] = job.name;
  if (job.read.rate() > 0 && job.write.rate() > 0) result.params["mixed"] = true;
  if (job.options.contains("direct")) result.details["direct"] = text_of(job.options, "direct") != "0";
  return result;
}

/// Jobs with the same name, group and run ran at the same time, so their throughput adds up.
std::vector<Job> sum_parallel_jobs(const std::vector<Job>& jobs) {
  std::vector<Job> sums;
  for (const Job& job : jobs) {
    if (sums.empty() || sums.back().name != job.name || sums.back().group != job.group || sums.back().run != job.run) {
      sums.push_back(job);
      continue;
    }
    Job& sum = sums.back();
    sum.read.bytes_per_s = sum.read.rate() + job.read.rate();
    sum.write.bytes_per_s = sum.write.rate() + job.write.rate();
    sum.copies += job.copies;
    sum.error = std::max(sum.error, job.error);
  }
  return sums;
}

void add_job(const Job& job, Collector& collector) {
  // Linux's EILSEQ, with which fio ends a job that read wrong data.
  constexpr int kVerifyError = 84;
  if (job.error == kVerifyError) {
    collector.add_wrong_data(kFio, case_of(job, "disk"),
                             "fio ended with error 84, as it does when data fails to verify");
    return;
  }
  if (job.error != 0) {
    collector.add_failure(kFio, case_of(job, "disk"), Status::failed,
                          fmt::format("fio ended with error {}", job.error));
    return;
  }
  collector.add(kFio, case_of(job, "disk"), job.read.rate());
  collector.add(kFio, case_of(job, "disk_write"), job.write.rate());
}

std::vector<Job> jobs_of_json(const Json& json, const std::string& path) {
  auto jobs = read_key<std::vector<Job>>(json, path, "jobs");
  Params global;
  FieldReader{json, {nullptr, path}}("global options", global);
  for (Job& job : jobs) {
    for (const char* key :
         {"rw", "readwrite", "bs", "blocksize", "iodepth", "ioengine", "direct", "numjobs", "group_reporting"}) {
      if (global.contains(key)) job.options.try_emplace(key, global.at(key));
    }
    if (job.options.contains("group_reporting") && text_of(job.options, "group_reporting") != "0")
      job.copies = leading_number(text_of(job.options, "numjobs")).value_or(1);
    // fio uses the page cache by default.
    if (job.options.size() > 1) job.options.try_emplace("direct", "0");
  }
  return jobs;
}

/// Reads "BW=333MiB/s (349MB/s)", or in older releases "bw=129836KB/s", where KB are binary too.
double rate_in(const std::string& line) {
  return size_of(std::string(text_after(lower(line), "bw=").substr(0, 32))).value_or(0);
}

/// Reads "NAME: (g=0): rw=randread, bs=(R) 4096B-4096B, ..., ioengine=libaio, iodepth=32".
Params options_in(const std::string& line) {
  Params options;
  for (const std::string key : {"rw", "bs", "ioengine", "iodepth"}) {
    std::string_view value = text_after(line, " " + key + "=");
    if (value.starts_with("(R) ")) value.remove_prefix(4);
    options[key] = std::string(value.substr(0, value.find(',')));
  }
  return options;
}

int to_small_int(double value) { return static_cast<int>(to_integer(std::min(value, 1e6))); }

std::vector<Job> jobs_of_text(const Lines& lines) {
  std::map<std::string, Params> options;
  std::vector<Job> jobs;
  int run = 0;
  for (const std::string& line : lines) {
    const std::string name = line.substr(0, line.find(": ("));
    if (contains(line, ": (g=") && contains(line, "rw=")) options[name] = options_in(line);
    if (contains(line, ": (g=") || line.starts_with("Run status group")) ++run;
    if (const auto group = number_after(line, ": (groupid=")) {
      jobs.push_back({.name = name,
                      .group = to_small_int(*group),
                      .run = run,
                      .error = to_small_int(number_after(line, "err=").value_or(0)),
                      .options = options[name],
                      .copies = number_after(line, "jobs=").value_or(1)});
    }
    if (jobs.empty()) continue;
    if (line.starts_with("read:") || line.starts_with("read :")) jobs.back().read.bytes_per_s = rate_in(line);
    if (line.starts_with("write:")) jobs.back().write.bytes_per_s = rate_in(line);
  }
  return jobs;
}

void read_verify_error(const std::string& line, Collector& collector) {
  const std::string error = message_from(
      line, {"verify failed at file", "verify: bad ", "bad magic header ", "fio: bad pattern block", "err=84/file:"});
  if (!error.empty())
    collector.add_wrong_data(kFio, {.benchmark = "disk", .device = "disk"}, "fio printed \"" + error + "\"");
}

void add_jobs(const std::vector<Job>& jobs, Collector& collector) {
  for (const Job& job : sum_parallel_jobs(jobs)) add_job(job, collector);
}

}  // namespace

void read_fio(const Lines& lines, Collector& collector) {
  bool has_json = false;
  const Lines text = read_json_objects(lines, "\"fio version\"", collector, [&](const Json& json) {
    has_json = true;
    add_jobs(jobs_of_json(json, collector.path()), collector);
  });
  // With --output-format=normal,json the text repeats the same jobs.
  if (!has_json) add_jobs(jobs_of_text(text), collector);
  for (const std::string& line : text) read_verify_error(line, collector);
}

}  // namespace reports
