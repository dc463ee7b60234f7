#include <algorithm>

#include "bench/cli/commands.h"
#include "bench/cli/history_folder.h"
#include "bench/system/process.h"
#include "reports/commands/notice.h"
#include "reports/commands/report_files.h"
#include "reports/views/history_view.h"

namespace bench {
namespace {

using namespace reports;
namespace fs = std::filesystem;

bool has_files(const fs::path& folder) {
  std::error_code error;
  return !fs::is_empty(folder, error) && !error;
}

Exit history(const Arguments& arguments) {
  const Output output = arguments.output();
  std::vector<std::string> paths = arguments.operands;
  if (paths.empty()) {
    paths = {history_folder()};
    if (!has_files(paths.front())) {
      print_notice("no report is saved in " + paths.front() + " yet. Run `gpubench all --save`.");
      return Exit::not_tested;
    }
  }
  HistoryBuilder builder;
  std::vector<UnreadableFile> unreadable = read_reports(
      paths, output, [&builder](const std::string& file, Report report) { builder.add(file, std::move(report)); });
  History found = builder.finish();
  found.unreadable = std::move(unreadable);
  for (const UnreadableFile& file : found.unreadable) print_notice("warning: " + file.reason);
  Document document;
  if (output.format == Format::json) {
    document.json = history_json(found);
  } else if (output.format == Format::csv) {
    document.records = history_records(found);
  } else {
    document = history_view(found);
  }
  emit(document, output);
  const auto is_open = [&found](const LastingChange& change) { return is_slower_today(found, change); };
  const bool has_warnings = !found.unreadable.empty() || found.runs.back().verdict == Verdict::fail ||
                            std::ranges::any_of(found.changes, is_open);
  return has_warnings && arguments.has("--strict") ? Exit::fault : Exit::done;
}

}  // namespace

Command history_command() {
  return {.name = "history",
          .help = "Chart saved reports over time, and date each lasting change",
          .examples =
              "  gpubench all --save\n"
              "  gpubench history\n"
              "  gpubench history reports/ --output history.html\n\n"
              "Without a folder it reads the reports that --save has kept, in $GPUBENCH_HISTORY_DIR or\n"
              "~/.local/share/gpubench/history. With --strict it exits 1 while anything is lastingly slower,\n"
              "or the latest run has failed.",
          .operands = "[FOLDER|REPORT...]",
          .run = history};
}

}  // namespace bench
