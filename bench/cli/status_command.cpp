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

/// In lines. Unlimited if it is unknown.
size_t terminal_height() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row <= 2) return SIZE_MAX;
  return size.ws_row;
}

/// Draws over the last frame, without the flicker of clearing first. Lines that do not fit the terminal are cut.
std::string as_frame(const std::string& text, bool first) {
  const size_t height = terminal_height();
  std::vector<std::string> lines = split(text, '\n');
  if (lines.size() > height) {
    const size_t cut = lines.size() - height + 1;
    lines.resize(height - 2);
    lines.insert(lines.end(), {fmt::format("  and {} more lines", cut), ""});
  }
  const char* start = first ? "\x1b[2J\x1b[H" : "\x1b[H";
  return start + join(lines, "\x1b[K\n") + "\x1b[J";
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

  /// False once the reader has closed the pipe.
  bool add(const Document& document) {
    if (output_.file && !file_) {
      emit(document, output_);
      return true;
    }
    const std::string text = text_of_reading(document);
    first_ = false;
    const int fd = file_ ? file_.get() : STDOUT_FILENO;
    if (write_all(fd, text)) return true;
    if (errno != EPIPE) fail();
    return false;
  }

 private:
  std::string text_of_reading(const Document& document) const {
    std::string text = render(document, output_.format, style_for(STDOUT_FILENO));
    // Only the first reading keeps the CSV header.
    if (output_.format == Format::csv && !first_) text.erase(0, text.find('\n') + 1);
    if (output_.format == Format::text && supports_ansi_codes(STDOUT_FILENO)) return as_frame(text, first_);
    if (!is_data()) text += '\n';
    return text;
  }

  bool is_data() const { return output_.format == Format::json || output_.format == Format::csv; }
  [[noreturn]] void fail() const {
    throw InputError(fmt::format("cannot write to {}: {}. Free some space, or give another --output.",
                                 output_.file.value_or("stdout"), error_text(errno)));
  }

  Output output_;
  Descriptor file_;
  bool first_ = true;
};

/// Starting NVML hangs if the driver does.
Nvml start_nvml() {
  const leases::DriverDeadline deadline;
  return {};
}

Exit exit_status_of(const leases::Status& last, const Output& output, bool strict) {
  if (!last.cards.empty()) return exit_status(last.findings, strict);
  // Text on stdout already shows why there are no cards.
  if (output.file || output.format != Format::text) {
    const Finding& cause = last.findings.front();
    write_all(STDERR_FILENO, fmt::format("gpubench: {} {}\n", cause.message, cause.remedy));
  }
  return Exit::not_tested;
}

Exit show_once(const Arguments& arguments, const Output& output) {
  const Nvml nvml = start_nvml();
  const leases::Status now = leases::read_status(nvml);
  emit(leases::status_view(now, /*one_line=*/false), output);
  return exit_status_of(now, output, arguments.has("--strict"));
}

Exit watch(const Arguments& arguments, const Output& output) {
  const double interval = parse_seconds(arguments.get("--interval").value_or("1"), "--interval");
  if (interval < 0.05) throw InputError("--interval: give 0.05 s or more.");
  int64_t count = INT64_MAX;
  if (const auto limit = arguments.get("--count")) count = parse_count(*limit, "--count", 1, INT_MAX);
  const Nvml nvml = start_nvml();
  Log log(output);
  for (int64_t readings = 1;; ++readings) {
    const Stopwatch since_reading;
    const leases::Status now = leases::read_status(nvml);
    const bool has_reader = log.add(leases::status_view(now, /*one_line=*/true));
    if (!has_reader || readings >= count || now.cards.empty())
      return exit_status_of(now, output, arguments.has("--strict"));
    sleep_seconds(interval - since_reading.seconds());
  }
}

Exit status(const Arguments& arguments) {
  const Output output = arguments.output();
  if (arguments.has("--watch") || arguments.has("--interval") || arguments.has("--count"))
    return watch(arguments, output);
  return show_once(arguments, output);
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .help = "Show each GPU's load, VRAM, temperature, users and lease, and the queue",
          .examples =
              "  gpubench status\n  gpubench status --watch\n"
              "  gpubench status --watch --interval 1m --output gpus.csv\n\n"
              "Exit status: 0 done, 1 a card is lost or needs a reset, 3 no card or no working driver.",
          .flags = {{"--watch", "",
                     "Refresh in place. JSON gets a line for each reading and CSV its rows, added to any --output"},
                    {"--interval", "TIME", "Between readings (default: 1s)"},
                    {"--count", "COUNT", "Stop after this many readings"}},
          .run = status};
}

}  // namespace bench
