#include "bench/benchmarks/pipeline/options.h"

#include <fmt/core.h>

#include <filesystem>

#include "bench/benchmarks/train/options.h"
#include "reports/support/errors.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;

void require_image_folder(const std::string& folder) {
  std::error_code error;
  if (std::filesystem::directory_iterator(folder, error) == std::filesystem::directory_iterator()) {
    const std::string problem = error ? "cannot be read: " + error.message() : "is empty";
    throw InputError(fmt::format("--images: {} {}. Give a folder of JPEG files.", in_quotes(folder), problem));
  }
  // The name reaches the worker as JSON.
  if (!is_utf8(folder)) throw InputError("--images: the folder's name is not UTF-8. Give a link to it.");
}

}  // namespace

std::vector<Flag> pipeline_flags() {
  std::vector<Flag> flags = training_flags();
  flags.insert(flags.end(),
               {{"--images", "FOLDER", "Your own JPEG files, which are only read (default: generated ones)"},
                {"--step-ms", "MS", "A pause of this length stands in for your own model's step"},
                {"--workers", "LIST", "Numbers of loading threads (default: 1, 2, 4 and so on, up to the cores)", true},
                {"--cached", "", "Leave the files in the page cache, as for a data set that fits in RAM"}});
  return flags;
}

PipelineOptions pipeline_options(const Settings& settings) {
  const Arguments& arguments = settings.arguments;
  PipelineOptions options{.images = arguments.get("--images"), .cached = arguments.has("--cached")};
  for (const std::string& count : arguments.items("--workers"))
    options.workers.push_back(parse_count(count, "--workers", 1, 1024));
  if (auto text = arguments.get("--step-ms")) {
    if (text->ends_with("ms")) text->resize(text->size() - 2);
    options.step_seconds = parse_number(*text, "--step-ms", 0.1, 60'000) / 1e3;
  }
  return options;
}

void check_pipeline_flags(const Settings& settings) {
  training_options(settings);
  if (const auto folder = pipeline_options(settings).images) require_image_folder(*folder);
}

}  // namespace bench
