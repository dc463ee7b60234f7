#include "bench/cli/measuring.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>

#include "bench/cli/history_folder.h"
#include "bench/runner/run.h"
#include "bench/system/process.h"
#include "reports/commands/notice.h"
#include "reports/diagnosis/diagnosis.h"
#include "reports/support/encoding.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"
#include "reports/views/report_view.h"

namespace bench {
namespace {

using namespace reports;

constexpr size_t kMaxLabelLength = 200;

bool is_stdout_a_broken_pipe() {
  pollfd pipe{STDOUT_FILENO, 0, 0};
  return poll(&pipe, 1, 0) > 0 && (pipe.revents & POLLERR) != 0;
}

/// Falls back to stdout or stderr, so that minutes of measuring are not lost if the output cannot be written.
void save(const Document& document, const Output& output) {
  if (!output.file && is_stdout_a_broken_pipe()) {
    print_notice("nothing reads stdout any more, so the report follows here.");
    write_all(STDERR_FILENO, document.json);
    return;
  }
  try {
    emit(document, output);
  } catch (const InputError& error) {
    const bool to_stdout = output.file && write_all(STDOUT_FILENO, document.json);
    if (!to_stdout) write_all(STDERR_FILENO, document.json);
    const char* stream = to_stdout ? "stdout" : "stderr";
    throw InputError(fmt::format("{} The report went to {} instead.", error.what(), stream));
  }
}

/// A full disk here must not cost the report itself.
void keep_in_history(const Report& report, const Document& document) {
  try {
    print_notice("saved as " + save_to_history(report, document.json).string());
  } catch (const InputError& error) {
    print_notice(std::string("warning: the report was not saved to the history: ") + error.what());
  }
}

/// An index such as "0" or "gpu0", or the start of a UUID.
bool names_one_gpu(std::string_view word) {
  if (word.starts_with("gpu-") || word.starts_with("mig-")) return true;
  if (word.starts_with("gpu")) word.remove_prefix(3);
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

DeviceChoice parse_devices(const Arguments& arguments) {
  if (!arguments.has("--device")) return {};
  DeviceChoice choice{.given = true, .host = false, .all_gpus = false};
  for (const std::string& word : arguments.items("--device")) {
    if (word == "cpu") {
      choice.host = true;
    } else if (word == "gpu") {
      choice.all_gpus = true;
    } else if (names_one_gpu(word)) {
      choice.named.push_back(word);
    } else {
      throw InputError(
          fmt::format("--device: cannot use {}. Give cpu, gpu, nvidia-smi indices or UUIDs, with commas between.",
                      in_quotes(word)));
    }
  }
  return choice;
}

Settings parse_settings(const Arguments& arguments) {
  if (arguments.has("--quick") && arguments.has("--thorough"))
    throw InputError("--quick and --thorough exclude each other. Give one.");
  Settings settings;
  if (arguments.has("--quick")) settings.mode = Mode::quick;
  if (arguments.has("--thorough")) settings.mode = Mode::thorough;
  settings.identify = arguments.has("--identify");
  if (const auto text = arguments.get("--timeout")) settings.timeout = parse_seconds(*text, "--timeout");
  if (const auto size = arguments.get("--size")) {
    settings.bytes = parse_bytes(*size, "--size");
    if (*settings.bytes < kMiB)
      throw InputError(fmt::format("--size: {} is too small. Give 1M or more.", in_quotes(*size)));
  }
  return settings;
}

std::optional<std::string> parse_label(const Arguments& arguments) {
  if (!arguments.has("--label")) return std::nullopt;
  std::string label = decode_text(arguments.get("--label").value_or(""));
  if (label.size() > kMaxLabelLength) throw InputError("--label: past the limit of 200 bytes. Give a shorter one.");
  return label;
}

void write_partial_report(const Report& report, Output output) {
  if (std::error_code ignored; output.file && std::filesystem::is_regular_file(*output.file, ignored))
    output = {Format::json};
  print_notice("the run was killed. Its results so far go to " + output.file.value_or("stdout") + ".");
  save(report_view(report), output);
}

Exit write_report(const Report& report, const Output& output, const Arguments& arguments) {
  const Document document = report_view(report);
  const bool shown_on_terminal = !output.file && isatty(STDOUT_FILENO) != 0 && output.format == Format::text;
  if (!shown_on_terminal) {
    write_all(STDERR_FILENO, '\n' + render_text(summary_view(report), style_for(STDERR_FILENO)));
  }
  if (arguments.has("--save")) keep_in_history(report, document);
  save(document, output);
  return exit_status(judge(report).verdict, arguments.has("--strict"));
}

}  // namespace bench
