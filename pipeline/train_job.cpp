#include "pipeline/train_job.h"

#include <regex>

#include "core/error.h"
#include "core/text.h"
#include "inference/safetensors.h"
#include "io/legend_file.h"
#include "io/model_hub.h"
#include "io/staging.h"
#include "pipeline/conform.h"
#include "pipeline/scores.h"
#include "tiling/tile_layout.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

training::Recipe complete_recipe(const TrainOptions& options, const inference::Network& network) {
  training::Recipe recipe = options.recipe;
  if (recipe.chip_size == 0) recipe.chip_size = network.chip_size;
  if (recipe.batch_size == 0) recipe.batch_size = network.batch_size;
  if (recipe.learning_rate == 0) recipe.learning_rate = network.learning_rate;
  if (recipe.chip_size % network.size_multiple != 0) {
    throw InputError("{} needs --chip to be a multiple of {}.", network.name, network.size_multiple);
  }
  // Throws now, not at the first validation, if the tile does not fit the network.
  const tiling::TileLayout layout(1, 1, options.tile_size, 0, network.size_multiple);
  return recipe;
}

/// Labels that show only crops would teach a network that everything is a crop, and score perfectly.
void check_coverage(const Source& image, const Reference& reference) {
  constexpr double kLargestSilentShare = 0.1;
  const double share = training::unlabelled_share(image, *reference.classes);
  if (share <= kLargestSilentShare) return;
  throw InputError(
      "{:.0f}% of the valid ground of {} has no label. Say what it is. --unlabelled background: none of it is a "
      "labelled crop. --unlabelled ignore: it is unknown; this needs a drawn non-crop class, or all ground gets mapped "
      "as some crop.",
      100 * share, image.info().name);
}

std::vector<std::string> class_names(const training::LabelledGround& ground, const Legend& legend, bool present) {
  std::vector<std::string> names;
  for (std::size_t index = 0; const std::int64_t count : ground.totals()) {
    if ((count > 0) == present) names.push_back(legend[index].name);
    ++index;
  }
  return names;
}

training::LabelledGround survey(SourcePtr image, const Reference& reference, Progress& progress) {
  return training::survey(std::move(image), reference.classes, reference.bounds,
                          static_cast<int>(reference.legend.size()), progress);
}

training::LabelledGround survey_training(const SourcePtr& image, const Reference& reference,
                                         const TrainOptions& options, Progress& progress) {
  training::LabelledGround ground = survey(image, reference, progress);
  if (const auto present = class_names(ground, reference.legend, true); present.size() < 2) {
    throw InputError(
        "The labels in {} show a single class, '{}', and a model that knows no other would map it everywhere. Add "
        "--unlabelled background if the rest of the scene is not '{}'; --unlabelled ignore needs a drawn non-crop "
        "class.",
        options.reference.path, present[0], present[0]);
  }
  if (!options.reference.unlabelled) check_coverage(*image, reference);
  if (const auto absent = class_names(ground, reference.legend, false); !absent.empty()) {
    progress.warn(std::format("These classes have no labelled pixel, so they cannot be learnt: {}.", listed(absent)));
  }
  return ground;
}

training::LabelledGround survey_validation(const TrainOptions& options, const inference::Contract& contract,
                                           Progress& progress) {
  SceneOptions scene = as_the_model_wants(options.scene.for_another(options.validation_scene), contract);
  scene.fusion.pan = options.validation_pan;
  scene.later_dates = options.validation_later_dates;
  scene.clip.clear();
  ReferenceOptions labels = options.reference;
  if (!options.validation_labels.empty()) labels.path = options.validation_labels;
  const SourcePtr image = conform(open_scene(scene, progress), contract, options.allow_mismatch, progress);
  return survey(image, open_reference(labels, image->info(), contract.legend, progress), progress);
}

/// Returns where the backbone's weights came from, or "none".
std::string load_pretrained(const std::string& request, inference::Model& model, Progress& progress) {
  const inference::Network& network = model.network();
  if (request == "none" || (request.empty() && network.backbone.empty())) return "none";
  if (network.backbone.empty())
    throw InputError("{} has no backbone, so it takes no --pretrained weights.", network.name);

  const std::string& name = request.empty() ? network.backbone : request;
  const bool on_hub = request.empty() || (!fs::exists(name) && !name.ends_with(".safetensors") &&
                                          std::regex_match(name, std::regex(R"(\w[\w.-]*/\w[\w.-]*)")));
  try {
    const fs::path file = on_hub ? io::fetch_hub_weights(name, progress) : fs::path(name);
    inference::Weights weights = model.weights;
    inference::load_backbone(inference::read_safetensors(file).tensors, file, weights);
    model.graph().check(weights, file);
    model.weights = std::move(weights);
    return name;
  } catch (const Error& failure) {
    throw_if_stop_requested();
    if (!request.empty()) throw InputError("The pretrained weights {} cannot be had: {}", name, failure.what());
    progress.warn(
        std::format("Training from scratch, since the ImageNet weights {} cannot be had: {}", name, failure.what()));
    return "none";
  }
}

std::vector<fs::path> input_files(const TrainOptions& options, const training::Split& split) {
  std::vector<fs::path> files{options.reference.classes, options.pretrained};
  for (const SourcePtr& source :
       {split.training.image, split.training.labels, split.validation.image, split.validation.labels}) {
    files.insert(files.end(), source->info().files.begin(), source->info().files.end());
  }
  return files;
}

}  // namespace

Report train(const TrainOptions& options, Progress& progress) {
  const Stopwatch clock;
  const inference::Network& network = inference::find_network(options.network);
  training::Recipe recipe = complete_recipe(options, network);
  const Legend given = options.reference.classes.empty() ? Legend{} : io::read_legend(options.reference.classes);
  const io::Staging staging(options.output.path, options.output.overwrite, options.scene.named_files());
  const Scene scene = open_scene(options.scene, progress).clipped();
  const Reference reference = open_reference(options.reference, scene.image->info(), given, progress);

  inference::Model model{contract_for(*scene.rounded_image()), {}};
  model.contract.network = network.name;
  model.contract.revision = network.revision;
  model.contract.tile_size = options.tile_size;
  model.contract.legend = reference.legend;
  // The scene fits a contract that was made from it, so there is nothing to say.
  Progress silent;
  const auto ground = survey_training(conform(scene, model.contract, true, silent), reference, options, progress);
  const training::Split split = options.validation_scene.empty()
                                    ? training::split_by_region(ground, recipe.seed)
                                    : training::Split{ground, survey_validation(options, model.contract, progress)};
  staging.protect(input_files(options, split));

  model.weights = model.graph().initial_weights(recipe.seed);
  const std::string pretrained = load_pretrained(options.pretrained, model, progress);
  // Reading a large scene must not leave the training itself with no time.
  if (recipe.seconds) recipe.seconds = std::max(0.5 * *recipe.seconds, (0.995 * *recipe.seconds) - clock.seconds());
  const training::Outcome outcome = training::train(model, split, recipe, progress);
  inference::save_model(model, staging.path());
  staging.commit();

  return {{"output", options.output.path},
          {"network", network.name},
          {"pretrained", pretrained},
          {"device", recipe.device.name()},
          {"precision", outcome.half_precision ? "bf16" : "fp32"},
          {"steps", outcome.steps},
          {"stopped_early", outcome.stopped_early},
          {"simulated", model.contract.simulated},
          {"details", scene.preparation},
          {"validation", report_scores(outcome.validation, reference.legend)},
          {"seconds", clock.seconds()}};
}

}  // namespace cropmap::pipeline
