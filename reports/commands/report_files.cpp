#include "reports/commands/report_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <future>
#include <iterator>

#include "reports/model/report_json.h"
#include "reports/support/text.h"

namespace reports {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxReports = 100'000;

#ifdef __EMSCRIPTEN__
// The web page has no threads, and libc++ waits for ever on one that it could not start.
constexpr std::launch kLaunch = std::launch::deferred;
#else
constexpr std::launch kLaunch = std::launch::async | std::launch::deferred;
#endif

std::vector<std::string> files_in(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : fs::directory_iterator(path, ignored)) {
    if (lower(entry.path().extension().string()) == ".json" && !entry.is_other(ignored)) files.push_back(entry.path());
    if (files.size() > kMaxReports) break;
  }
  if (files.empty()) throw InputError(path + ": the folder holds no .json file. Give reports, or a folder of them.");
  std::ranges::sort(files);
  return files;
}

std::vector<std::string> expand_folders(const std::vector<std::string>& paths,
                                        std::vector<UnreadableFile>& unreadable) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    try {
      std::ranges::move(files_in(path), std::back_inserter(files));
    } catch (const InputError& error) {
      unreadable.push_back({path, error.what()});
    }
    if (files.size() > kMaxReports) throw InputError(path + ": past the limit of 100,000 reports. Give fewer at once.");
  }
  return files;
}

bool would_overwrite(const Output& output, const std::string& file) {
  std::error_code ignored;
  return output.file && fs::equivalent(file, *output.file, ignored);
}

[[noreturn]] void fail_with_no_report(const std::vector<UnreadableFile>& unreadable) {
  std::string message = unreadable.front().reason;
  if (unreadable.size() > 1)
    message += fmt::format(" {} could not be read either.", counted(std::ssize(unreadable) - 1, "other file"));
  throw InputError(message);
}

}  // namespace

std::vector<UnreadableFile> read_reports(const std::vector<std::string>& paths, const Output& output,
                                         const std::function<void(const std::string&, Report)>& use) {
  std::vector<UnreadableFile> unreadable;
  // The output may replace another file in a folder, such as an earlier comparison, but never a report.
  bool overwrites_report = false;
  bool has_report = false;
  const std::vector<std::string> files = expand_folders(paths, unreadable);
  // Parsing takes most of the time, so the next few files are parsed while one is used.
  constexpr size_t kFilesAhead = 4;
  std::deque<std::future<Report>> parsed;
  for (size_t index = 0; index < files.size(); ++index) {
    while (parsed.size() < std::min(kFilesAhead, files.size() - index))
      parsed.push_back(std::async(kLaunch, read_report, files[index + parsed.size()]));
    std::future<Report> next = std::move(parsed.front());
    parsed.pop_front();
    const std::string& file = files[index];
    try {
      Report report = next.get();
      if (would_overwrite(output, file)) overwrites_report = true;
      use(file, std::move(report));
      has_report = true;
    } catch (const InputError& error) {
      unreadable.push_back({file, error.what()});
    }
  }
  if (overwrites_report)
    throw InputError("--output: it names one of the reports, which would be lost. Give another name.");
  if (!has_report) fail_with_no_report(unreadable);
  return unreadable;
}

}  // namespace reports
