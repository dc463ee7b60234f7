#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <climits>

#include "bench/cli/commands.h"
#include "bench/leases/status.h"
#include "bench/system/stopwatch.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;

/// Draws over the last frame, without the flicker of clearing first. What the terminal has no lines for is cut.
std::string as_frame(const std::string& text, bool first) {
  winsize size{};
  const size_t height = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 2 ? size.ws_row : SIZE_MAX;
  std::vector<std::string> lines = split(text, '\n');
  if (lines.size() > height) {
    const size_t cut = lines.size() - height + 1;
    lines.resize(height - 2);
    lines.insert(lines.end(), {fmt::format("  and {} more lines", cut), ""});
  }
  return (first ? "\x1b[2J\x1b[H" : "\x1b[H") + join(lines, "\x1b[K\n") + "\x1b[J";
}

/// Where the readings of --watch go, one after another.
class Log {
 public:
  explicit Log(Output output) : output_(std::move(output)) {
    if (!output_.file || !is_data()) return;
    file_ = Descriptor(open(output_.file->c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file_) fail();
    first_ = lseek(file_.get(), 0, SEEK_END) <= 0;
  }

  /// False once nobody reads on.
  bool add(const Document& document) {
    if (output_.file && !file_) {
      emit(document, output_);
      return true;
    }
    std::string text = render(document, output_.format, style_for(STDOUT_FILENO));
    if (output_.format == Format::csv && !first_) text.erase(0, text.find('\n') + 1);
    if (output_.format == Format::text && takes_escape_codes(STDOUT_FILENO)) {
      text = as_frame(text, first_);
    } else if (!is_data()) {
      text += '\n';
    }
    first_ = false;
    if (write_all(file_ ? file_.get() : STDOUT_FILENO, text)) return true;
    if (errno != EPIPE) fail();
    return false;
  }

 private:
  bool is_data() const { return output_.format == Format::json || output_.format == Format::csv; }
  [[noreturn]] void fail() const {
    throw InputError(fmt::format("cannot write to {}: {}. Free some space, or give another --output.",
                                 output_.file.value_or("stdout"), error_text(errno)));
  }

  Output output_;
  Descriptor file_;
  bool first_ = true;
};

Exit status(const Arguments& arguments) {
  const Output output = arguments.output();
  const bool watch = arguments.has("--watch") || arguments.has("--interval") || arguments.has("--count");
  const double interval = parse_seconds(arguments.get("--interval").value_or("1"), "--interval");
  if (interval < 0.05) throw InputError("--interval: give 0.05 s or more.");
  const auto limit = arguments.get("--count");
  const int64_t count = limit ? parse_count(*limit, "--count", 1, INT_MAX) : watch ? INT64_MAX : 1;
  std::optional<leases::DriverDeadline> starting(std::in_place);
  const Nvml nvml;
  starting.reset();
  std::optional<Log> log;
  if (watch) log.emplace(output);
  for (int64_t done = 1;; ++done) {
    const Stopwatch watch_time;
    const leases::Status now = leases::read_status(nvml);
    const Document document = leases::status_view(now, watch);
    if (!log) emit(document, output);
    const bool goes_on = log && log->add(document) && done < count;
    if (now.cards.empty()) {
      if (output.file || output.format != Format::text)
        write_all(STDERR_FILENO,
                  fmt::format("gpubench: {} {}\n", now.findings.front().message, now.findings.front().remedy));
      return Exit::not_tested;
    }
    if (!goes_on) return exit_status(now.findings, arguments.has("--strict"));
    sleep_seconds(interval - watch_time.seconds());
  }
}

}  // namespace

Command status_command() {
  return {
      "status",
      "Show each GPU's load, memory, heat, users and lease, and the queue",
      "  gpubench status\n  gpubench status --watch\n  gpubench status --watch --interval 1m --output gpus.csv\n\n"
      "Exit status: 0 done, 1 a card is lost or needs a reset, 3 no card or no working driver.",
      {{"--watch", "", "Refresh in place. JSON gets a line for each reading and CSV its rows, added to any --output"},
       {"--interval", "TIME", "Between readings (default: 1s)"},
       {"--count", "COUNT", "Stop after this many readings"}},
      "",
      status};
}

}  // namespace bench
