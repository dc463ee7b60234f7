#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "bench/cli/commands.h"
#include "bench/leases/picker.h"
#include "bench/runner/supervisor.h"
#include "bench/system/layout.h"
#include "bench/system/process.h"
#include "reports/support/encoding.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;
namespace fs = std::filesystem;

// Longer, and the queue would take the waiting job for a stopped one.
constexpr double kMaxWindowSeconds = 5;

/// Listing devices makes no CUDA context. A Supervisor would take over the signals that the job must inherit.
std::vector<std::string> ask_cuda() {
  if (const auto worker = cuda_worker()) {
    const leases::DriverDeadline deadline;
    Child child(*worker, {"--worker", encode(Job{kProbeTask})}, {}, -1);
    while (child.output() >= 0) {
      pollfd output{child.output(), POLLIN, 0};
      poll(&output, 1, -1);
      for (const std::string& line : child.read_lines()) {
        const auto message = decode_message(line);
        if (!message || !message->probe) continue;
        std::vector<std::string> uuids;
        for (const ProbedGpu& seen : message->probe->gpus) uuids.push_back(seen.gpu.uuid.value_or("GPU"));
        return uuids;
      }
    }
  }
  throw leases::Unavailable(
      "CUDA_VISIBLE_DEVICES holds indices, the cards differ, and CUDA could not say how it numbers them. Give UUIDs, "
      "or "
      "set CUDA_DEVICE_ORDER=PCI_BUS_ID.");
}

leases::Wish parse_wish(const Arguments& arguments) {
  leases::Wish wish{.window_s = 0.25,
                    .indices = arguments.has("--indices"),
                    .lease = !arguments.operands.empty(),
                    .ask_cuda = ask_cuda};
  wish.program = wish.lease ? decode_text(fs::path(arguments.operands.front()).filename().string()) : "gpubench pick";
  wish.demand.count = parse_count(arguments.get("--count").value_or("1"), "-n", 1, 1024);
  wish.demand.allow_busy = arguments.has("--allow-busy");
  if (const auto size = arguments.get("--min-free"); size && trim(*size) != "0") {
    wish.demand.min_free_bytes = parse_bytes(*size, "--min-free");
    // nvidia-smi counts in MiB, so a bare number would pass any card.
    if (wish.demand.min_free_bytes < kMiB)
      throw InputError(
          fmt::format("--min-free: {} is under a megabyte. Give a unit, as in 20G or 8000M.", in_quotes(*size)));
  }
  const auto seconds = [](const std::string& text, const char* flag) {
    return trim(text) == "0" ? 0 : parse_seconds(text, flag);
  };
  if (const auto limit = arguments.get("--wait")) wish.wait_s = limit->empty() ? INFINITY : seconds(*limit, "--wait");
  if (const auto window = arguments.get("--window")) wish.window_s = seconds(*window, "--window");
  if (wish.window_s > kMaxWindowSeconds) throw InputError("--window: past the limit of 5 s. Give a shorter one.");
  return wish;
}

/// The errno with which starting the program would fail, or 0. A slip must not cost a turn in the queue.
int error_in_starting(const std::string& program) {
  const char* folders = std::getenv("PATH");
  const bool has_path = program.find('/') != std::string::npos;
  int error = ENOENT;
  for (const std::string& folder : split(has_path ? "" : folders != nullptr ? folders : "/bin:/usr/bin", ':')) {
    const fs::path path = fs::path(folder) / program;
    std::error_code ignored;
    if (program.empty() || !fs::exists(path, ignored)) continue;
    if (fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return 0;
    error = EACCES;
  }
  return error;
}

Exit cannot_start(const std::string& program, int error) {
  say(fmt::format("cannot run {}: {}. Check the command after `--`.", in_quotes(program), error_text(error)));
  return error == ENOENT ? Exit::not_found : Exit::cannot_run;
}

/// This process becomes the job, so signals, the terminal and the exit status are the job's own.
Exit become(std::vector<std::string> command, const leases::Picked& picked, bool indices) {
  setenv("CUDA_VISIBLE_DEVICES", picked.mask.c_str(), 1);
  setenv(leases::kTokensVariable, picked.tokens.c_str(), 1);
  if (indices) setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
  execvp(command.front().c_str(), pointers_to(command).data());
  return cannot_start(command.front(), errno);
}

void print(const leases::Picked& picked, bool simulated, const Output& output) {
  Document document{"gpubench pick"};
  if (simulated) document.add(Paragraph{kSimulatedNotice, true});
  document.add(Facts{{{"CUDA_VISIBLE_DEVICES", picked.mask}}});
  document.records.columns = {"id", "name", "uuid"};
  Json gpus = Json::array();
  for (const Gpu& gpu : picked.gpus) {
    document.records.rows.push_back({gpu.id, cell_or_empty(gpu.name), cell_or_empty(gpu.uuid)});
    gpus.push_back({{"id", gpu.id}, {"name", write_json(gpu.name)}, {"uuid", write_json(gpu.uuid)}});
  }
  // Plain text is the bare mask, which the JSON renderer passes through.
  const bool bare = output.format == Format::text;
  document.json = bare ? picked.mask + '\n'
                       : pretty_json({{"simulated", simulated}, {"cuda_visible_devices", picked.mask}, {"gpus", gpus}});
  emit(document, {bare ? Format::json : output.format, output.file});
}

Exit pick(const Arguments& arguments) {
  const std::vector<std::string>& command = arguments.operands;
  if (!command.empty() && (arguments.has("--output") || arguments.has("--format")))
    throw InputError("--output and --format apply only without a command. Leave them out, or put them after `--`.");
  const Output output = arguments.output();
  const leases::Wish wish = parse_wish(arguments);
  if (const int error = command.empty() ? 0 : error_in_starting(command.front()))
    return cannot_start(command.front(), error);
  std::optional<leases::DriverDeadline> starting(std::in_place);
  leases::Picker picker(wish);
  starting.reset();
  try {
    const leases::Picked picked = picker.pick();
    if (!command.empty()) return become(command, picked, wish.indices);
    print(picked, picker.is_simulated(), output);
    if (isatty(STDERR_FILENO) != 0) {
      say(fmt::format("no lease was taken: give a command after `--` to hold one.{}",
                      wish.indices ? " The indices hold under CUDA_DEVICE_ORDER=PCI_BUS_ID." : ""));
    }
    return Exit::done;
  } catch (const leases::Unavailable& error) {
    say(error.what());
    for (const std::string& line : picker.explanation()) write_all(STDERR_FILENO, "  " + printable(line) + '\n');
    return Exit::not_tested;
  }
}

}  // namespace

Command pick_command() {
  return {"pick",
          "Lease free GPUs and run a command on them, or print their UUIDs",
          "  gpubench pick -- python train.py\n"
          "  gpubench pick -n 2 --min-free 20G --wait -- python train.py\n"
          "  gpubench pick --wait 2h --indices -- ./old-program\n\n"
          "Leases are advisory: they bind only those who use gpubench, and do not stop anyone who blocks on purpose.\n"
          "Exit status: the command's, or 3 if too few cards are free.",
          {{.name = "--count", .value = "COUNT", .help = "The number of cards (default: 1)", .short_name = "-n"},
           {"--min-free", "SIZE", "The free memory that each must have, such as 20G"},
           {"--wait", "[TIME]", "Queue for the cards, for up to this long if given"},
           {"--indices", "", "Hand over indices with CUDA_DEVICE_ORDER=PCI_BUS_ID, and not UUIDs"},
           {"--allow-busy", "", "Accept a card that is in use without a lease"},
           {"--window", "TIME", "How long to watch the cards' load (default: 0.25s)"}},
          kCommandOperands,
          pick};
}

}  // namespace bench
