#include "bench/cli/measuring.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "bench/runner/run.h"
#include "bench/system/process.h"
#include "reports/support/encoding.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"
#include "reports/views/report_view.h"

namespace bench {
namespace {

using namespace reports;

constexpr size_t kMaxLabelLength = 200;
constexpr size_t kMaxShapes = 64;

void parse_training(const Arguments& arguments, Settings& settings) {
  const std::vector<std::string> models{"resnet50", "resnet152"};
  for (std::string model : arguments.items("--model")) {
    std::erase_if(model, [](char c) { return c == '-' || c == '_' || c == ' '; });
    settings.models.push_back(models.at(parse_choice(model, "--model", models)));
  }
  settings.precisions = arguments.items("--precision");
  for (const std::string& precision : settings.precisions)
    parse_choice(precision, "--precision", {"fp32", "tf32", "fp16", "bf16"});
  if (const auto text = arguments.get("--batch")) settings.batch = parse_count(*text, "--batch", 1, 1 << 20);
  for (const std::string& count : arguments.items("--workers"))
    settings.workers.push_back(parse_count(count, "--workers", 1, 1024));
  if (const auto text = arguments.get("--step-ms"))
    settings.step_seconds =
        parse_number(text->ends_with("ms") ? text->substr(0, text->size() - 2) : *text, "--step-ms", 0.1, 60'000) / 1e3;
  settings.cached = arguments.has("--cached");
  settings.images = arguments.get("--images");
  if (!settings.images) return;
  if (std::error_code error;
      std::filesystem::directory_iterator(*settings.images, error) == std::filesystem::directory_iterator()) {
    throw InputError(fmt::format("--images: {} {}. Give a folder of JPEG files.", in_quotes(*settings.images),
                                 error ? "cannot be read: " + error.message() : "is empty"));
  }
  if (!is_utf8(*settings.images)) throw InputError("--images: the folder's name is not UTF-8. Give a link to it.");
}

Shape parse_shape(const std::string& text) {
  std::vector<int64_t> sides;
  for (const std::string& side : split(text, 'x')) sides.push_back(parse_count(side, "--shape", 16, 65536));
  if (sides.size() == 1) sides.resize(3, sides.front());
  if (sides.size() != 3 || std::ranges::any_of(sides, [](int64_t side) { return side % 16 != 0; })) {
    throw InputError(fmt::format("--shape: cannot use {}. Give N or MxNxK in multiples of 16, such as 4096x1024x512.",
                                 in_quotes(text)));
  }
  return {sides[0], sides[1], sides[2]};
}

/// Minutes of measuring must not be lost with the place that they were to go to.
void save(const Document& document, const Output& output) {
  if (pollfd pipe{STDOUT_FILENO, 0, 0}; !output.file && poll(&pipe, 1, 0) > 0 && (pipe.revents & POLLERR) != 0) {
    say("nothing reads stdout any more, so the report follows here.");
    write_all(STDERR_FILENO, document.json);
    return;
  }
  try {
    emit(document, output);
  } catch (const InputError& error) {
    const bool to_stdout = output.file && write_all(STDOUT_FILENO, document.json);
    if (!to_stdout) write_all(STDERR_FILENO, document.json);
    throw InputError(fmt::format("{} The report went to {} instead.", error.what(), to_stdout ? "stdout" : "stderr"));
  }
}

}  // namespace

DeviceChoice parse_devices(const Arguments& arguments) {
  if (!arguments.has("--device")) return {};
  DeviceChoice choice{.given = true, .host = false, .all_gpus = false};
  for (const std::string& word : arguments.items("--device")) {
    const std::string index = word.starts_with("gpu") ? word.substr(3) : word;
    if (word == "cpu") {
      choice.host = true;
    } else if (word == "gpu") {
      choice.all_gpus = true;
    } else if (word.starts_with("gpu-") || word.starts_with("mig-") ||
               (!index.empty() && index.find_first_not_of("0123456789") == std::string::npos)) {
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
  settings.mode = arguments.has("--quick")      ? Mode::quick
                  : arguments.has("--thorough") ? Mode::thorough
                                                : Mode::standard;
  settings.identify = arguments.has("--identify");
  settings.dtypes = arguments.items("--dtype");
  for (const std::string& dtype : settings.dtypes) parse_choice(dtype, "--dtype", kDtypes);
  for (const std::string& shape : arguments.items("--shape")) settings.shapes.push_back(parse_shape(shape));
  if (settings.shapes.size() > kMaxShapes) throw InputError("--shape: past the limit of 64 shapes. Give fewer.");
  if (const auto size = arguments.get("--size")) {
    settings.bytes = parse_bytes(*size, "--size");
    if (*settings.bytes < kMiB)
      throw InputError(fmt::format("--size: {} is too small. Give 1M or more.", in_quotes(*size)));
  }
  settings.io_engine = static_cast<IoEngine>(
      parse_choice(arguments.get("--io-engine").value_or("auto"), "--io-engine", names_of(IoEngine{})));
  parse_training(arguments, settings);
  return settings;
}

std::optional<double> parse_timeout(const Arguments& arguments) {
  const auto text = arguments.get("--timeout");
  return text ? std::optional(parse_seconds(*text, "--timeout")) : std::nullopt;
}

std::optional<std::string> parse_label(const Arguments& arguments) {
  if (!arguments.has("--label")) return std::nullopt;
  std::string label = decode_text(arguments.get("--label").value_or(""));
  if (label.size() > kMaxLabelLength) throw InputError("--label: past the limit of 200 bytes. Give a shorter one.");
  return label;
}

void rescue(const Report& report, Output output) {
  if (std::error_code ignored; output.file && std::filesystem::is_regular_file(*output.file, ignored))
    output = {Format::json};
  say("the run was killed. Its results so far go to " + output.file.value_or("stdout") + ".");
  save(report_view(report), output);
}

Exit deliver(const Report& report, const Output& output, const Arguments& arguments) {
  const Document document = report_view(report);
  if (output.file || isatty(STDOUT_FILENO) == 0 || output.format != Format::text) {
    write_all(STDERR_FILENO, '\n' + render_text(summary_view(report), style_for(STDERR_FILENO)));
  }
  save(document, output);
  return exit_status(report, arguments.has("--strict"));
}

}  // namespace bench
