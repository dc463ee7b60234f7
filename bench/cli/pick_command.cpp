#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "bench/cli/commands.h"
#include "bench/leases/picker.h"
#include "bench/system/layout.h"
#include "bench/system/process.h"
#include "bench/worker/child.h"
#include "bench/worker/job.h"
#include "reports/commands/notice.h"
#include "reports/support/encoding.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;
namespace fs = std::filesystem;

// With a longer window, other jobs would take this one's ticket for that of a stopped process.
constexpr double kMaxWindowSeconds = 5;

/// Runs the CUDA worker directly, because a Supervisor would take over the signals that the job must inherit.
std::optional<Probe> probe_with_cuda() {
  const auto worker = cuda_worker();
  if (!worker) return std::nullopt;
  const leases::DriverDeadline deadline;
  Child child(*worker, {"--worker", encode(Job{kProbeTask})}, {}, -1);
  while (child.output() >= 0) {
    pollfd output{child.output(), POLLIN, 0};
    poll(&output, 1, -1);
    for (const std::string& line : child.read_lines()) {
      if (const auto message = decode_message(line); message && message->probe) return message->probe;
    }
  }
  return std::nullopt;
}

/// The UUIDs that CUDA sees. Listing them creates no CUDA context.
std::vector<std::string> ask_cuda() {
  const std::optional<Probe> probe = probe_with_cuda();
  if (!probe) {
    throw leases::Unavailable(
        "CUDA_VISIBLE_DEVICES holds indices, the cards differ, and CUDA could not say how it numbers them. "
        "Give UUIDs, or set CUDA_DEVICE_ORDER=PCI_BUS_ID.");
  }
  std::vector<std::string> uuids;
  uuids.reserve(probe->gpus.size());
  for (const ProbedGpu& seen : probe->gpus) uuids.push_back(seen.gpu.uuid.value_or("GPU"));
  return uuids;
}

int64_t parse_min_free(const Arguments& arguments) {
  const std::string size = arguments.get("--min-free").value_or("0");
  if (trim(size) == "0") return 0;
  const int64_t bytes = parse_bytes(size, "--min-free");
  // A bare number, meant as nvidia-smi's MiB, would be read as bytes and accept any card.
  if (bytes < kMiB) {
    throw InputError(
        fmt::format("--min-free: {} is under a megabyte. Give a unit, as in 20G or 8000M.", in_quotes(size)));
  }
  return bytes;
}

double parse_seconds_or_zero(const std::string& text, const char* flag) {
  if (trim(text) == "0") return 0;
  return parse_seconds(text, flag);
}

double parse_wait(const Arguments& arguments) {
  const std::string limit = arguments.get("--wait").value_or("0");
  if (limit.empty()) return INFINITY;
  return parse_seconds_or_zero(limit, "--wait");
}

leases::PickOptions parse_options(const Arguments& arguments) {
  leases::PickOptions options{.window_s = 0.25,
                              .indices = arguments.has("--indices"),
                              .lease = !arguments.operands.empty(),
                              .program = "gpubench pick",
                              .ask_cuda = ask_cuda};
  if (options.lease) options.program = decode_text(fs::path(arguments.operands.front()).filename().string());
  options.request.count = parse_count(arguments.get("--count").value_or("1"), "-n", 1, 1024);
  options.request.allow_busy = arguments.has("--allow-busy");
  options.request.min_free_bytes = parse_min_free(arguments);
  options.wait_s = parse_wait(arguments);
  if (const auto window = arguments.get("--window")) options.window_s = parse_seconds_or_zero(*window, "--window");
  if (options.window_s > kMaxWindowSeconds) throw InputError("--window: past the limit of 5 s. Give a shorter one.");
  return options;
}

/// The folders in which execvp looks for the program.
std::vector<std::string> search_path(const std::string& program) {
  if (program.find('/') != std::string::npos) return {""};
  const char* folders = std::getenv("PATH");
  if (folders == nullptr) return {"/bin", "/usr/bin"};
  return split(folders, ':');
}

/// The errno with which starting the program would fail, or 0. A typo must not cost a turn in the queue.
int exec_error(const std::string& program) {
  int error = ENOENT;
  for (const std::string& folder : search_path(program)) {
    const fs::path path = fs::path(folder) / program;
    std::error_code ignored;
    if (program.empty() || !fs::exists(path, ignored)) continue;
    if (fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return 0;
    error = EACCES;
  }
  return error;
}

Exit cannot_start(const std::string& program, int error) {
  print_notice(fmt::format("cannot run {}: {}. Check the command after `--`.", in_quotes(program), error_text(error)));
  return error == ENOENT ? Exit::not_found : Exit::cannot_run;
}

/// Replaces this process with the job, so signals, the terminal and the exit status are the job's own.
Exit exec_job(std::vector<std::string> command, const leases::PickResult& picked, bool indices) {
  setenv("CUDA_VISIBLE_DEVICES", picked.mask.c_str(), 1);
  setenv(leases::kTokensVariable, picked.tokens.c_str(), 1);
  if (indices) setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
  execvp(command.front().c_str(), pointers_to(command).data());
  return cannot_start(command.front(), errno);
}

void print(const leases::PickResult& picked, bool simulated, const Output& output) {
  Document document{"gpubench pick"};
  if (simulated) document.add(Paragraph{kSimulatedNotice, true});
  document.add(Facts{{{"CUDA_VISIBLE_DEVICES", picked.mask}}});
  document.records.columns = {"id", "name", "uuid"};
  Json gpus = Json::array();
  for (const Gpu& gpu : picked.gpus) {
    document.records.rows.push_back({gpu.id, cell_or_empty(gpu.name), cell_or_empty(gpu.uuid)});
    gpus.push_back({{"id", gpu.id}, {"name", write_json(gpu.name)}, {"uuid", write_json(gpu.uuid)}});
  }
  if (output.format == Format::text) {
    // Plain text is only the mask, for use in a shell. The JSON renderer passes it through unchanged.
    document.json = picked.mask + '\n';
    emit(document, {Format::json, output.file});
  } else {
    document.json = pretty_json({{"simulated", simulated}, {"cuda_visible_devices", picked.mask}, {"gpus", gpus}});
    emit(document, output);
  }
}

void warn_of_no_lease(bool indices) {
  if (isatty(STDERR_FILENO) == 0) return;
  std::string text = "no lease was taken: give a command after `--` to hold one.";
  if (indices) text += " The indices are valid under CUDA_DEVICE_ORDER=PCI_BUS_ID.";
  print_notice(text);
}

/// Starting NVML hangs if the driver does.
leases::Picker start_picker(const leases::PickOptions& options) {
  const leases::DriverDeadline deadline;
  return leases::Picker(options);
}

void reject_output_flags(const Arguments& arguments) {
  if (arguments.has("--output") || arguments.has("--format"))
    throw InputError("--output and --format apply only without a command. Leave them out, or put them after `--`.");
}

Exit pick(const Arguments& arguments) {
  const std::vector<std::string>& command = arguments.operands;
  if (!command.empty()) reject_output_flags(arguments);
  const Output output = arguments.output();
  const leases::PickOptions options = parse_options(arguments);
  if (!command.empty()) {
    if (const int error = exec_error(command.front())) return cannot_start(command.front(), error);
  }
  leases::Picker picker = start_picker(options);
  try {
    const leases::PickResult picked = picker.pick();
    if (!command.empty()) return exec_job(command, picked, options.indices);
    print(picked, picker.is_simulated(), output);
    warn_of_no_lease(options.indices);
    return Exit::done;
  } catch (const leases::Unavailable& error) {
    print_notice(error.what());
    for (const std::string& line : picker.explanation()) write_all(STDERR_FILENO, "  " + printable(line) + '\n');
    return Exit::not_tested;
  }
}

}  // namespace

Command pick_command() {
  return {
      .name = "pick",
      .help = "Lease free GPUs and run a command on them, or print their UUIDs",
      .examples =
          "  gpubench pick -- python train.py\n"
          "  gpubench pick -n 2 --min-free 20G --wait -- python train.py\n"
          "  gpubench pick --wait 2h --indices -- ./old-program\n\n"
          "Leases are advisory: they bind only those who use gpubench, "
          "and do not stop anyone who blocks on purpose.\n"
          "Exit status: the command's, or 3 if too few cards are free.",
      .flags = {{.name = "--count", .value = "COUNT", .help = "The number of cards (default: 1)", .short_name = "-n"},
                {"--min-free", "SIZE", "The free VRAM that each card must have, such as 20G"},
                {"--wait", "[TIME]", "Queue for the cards, for up to this long if given"},
                {"--indices", "", "Pass indices with CUDA_DEVICE_ORDER=PCI_BUS_ID instead of UUIDs"},
                {"--allow-busy", "", "Accept a card that is in use without a lease"},
                {"--window", "TIME", "How long to watch the cards' load (default: 0.25s)"}},
      .operands = kCommandOperands,
      .run = pick};
}

}  // namespace bench
