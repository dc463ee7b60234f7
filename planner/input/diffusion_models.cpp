#include "planner/input/diffusion_models.h"

#include <algorithm>

#include "planner/catalog/constants.h"
#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace planner {

struct DiffusionEntry {
  std::string name;
  std::string hub;
  std::vector<std::string> aliases;
  Precision precision = Precision::bf16;
  DiffusionModel model;
};

void fields(auto& field, DenoiserLevel& level) {
  field.required("pixels", level.pixels);
  field.required("blocks", level.blocks);
  field.required("width", level.width);
  field.required("weights_m", level.weights_m);
}

void fields(auto& field, DiffusionEntry& entry) {
  DiffusionModel& model = entry.model;
  field.required("name", entry.name);
  field.required("hub", entry.hub);
  field("aliases", entry.aliases);
  field.required("precision", entry.precision);
  field.required("denoiser_b", model.denoiser_b);
  field.required("text_encoder_b", model.text_encoder_b);
  field("denoisers", model.denoisers);
  field.required("levels", model.levels);
  field.required("passes", model.passes);
  field.required("text_tokens", model.text_tokens);
  field("joint_attention", model.joint_attention);
  field("linear_attention", model.linear_attention);
  field("frames_per_token", model.frames_per_token);
  field("decoded_frames", model.decoded_frames);
  field.required("width", model.usual.width);
  field.required("height", model.usual.height);
  field("frames", model.usual.frames);
  field.required("steps", model.usual.steps);
}

namespace {

constexpr const char* kDiffusionFile = "diffusion_models.json";

struct DiffusionFile {
  std::string source;
  std::vector<DiffusionEntry> entries;
};

bool is_usable(const DiffusionModel& model) {
  const auto has_size = [](const DenoiserLevel& level) { return level.pixels > 0 && level.weights_m > 0; };
  const Picture& usual = model.usual;
  return !model.levels.empty() && std::ranges::all_of(model.levels, has_size) && model.frames_per_token > 0 &&
         model.passes > 0 && std::min({usual.width, usual.height, usual.frames, usual.steps, model.denoisers}) > 0;
}

DiffusionFile load() {
  const reports::Json json = reports::load_data_file(kDiffusionFile);
  DiffusionFile file{reports::read_key<std::string>(json, kDiffusionFile, "source"),
                     reports::read_key<std::vector<DiffusionEntry>>(json, kDiffusionFile, "models")};
  for (const DiffusionEntry& entry : file.entries) {
    if (!is_usable(entry.model))
      throw reports::InputError(std::string(kDiffusionFile) + ", " + entry.name + ": every size must be above zero.");
  }
  return file;
}

const DiffusionFile& diffusion_file() {
  static const DiffusionFile file = load();
  return file;
}

ModelArchitecture diffusion_architecture(const DiffusionEntry& entry) {
  const DiffusionModel& model = entry.model;
  ModelArchitecture architecture{.name = entry.name,
                                 .family = ModelFamily::diffusion,
                                 .source = diffusion_file().source,
                                 .shipped_precision = entry.precision,
                                 .location = entry.hub};
  for (const DenoiserLevel& level : model.levels) architecture.layers += level.blocks;
  architecture.parameters =
      (model.denoiser_b * model.denoisers + model.text_encoder_b) * 1e9 + constants().vae_parameters;
  architecture.diffusion = std::make_shared<const DiffusionModel>(model);
  return architecture;
}

std::vector<std::string> spellings_of(const DiffusionEntry& entry) {
  std::vector<std::string> spellings = entry.aliases;
  spellings.insert(spellings.end(), {entry.name, entry.hub.substr(entry.hub.rfind('/') + 1)});
  return spellings;
}

}  // namespace

std::vector<ModelArchitecture> diffusion_models() {
  std::vector<ModelArchitecture> models;
  std::ranges::transform(diffusion_file().entries, std::back_inserter(models), diffusion_architecture);
  return models;
}

std::optional<ModelArchitecture> find_diffusion_model(const std::string& name) {
  const std::string key = reports::without_punctuation(name.substr(name.rfind('/') + 1));
  for (const DiffusionEntry& entry : diffusion_file().entries) {
    if (std::ranges::count(spellings_of(entry), key, reports::without_punctuation) > 0)
      return diffusion_architecture(entry);
  }
  return std::nullopt;
}

}  // namespace planner
