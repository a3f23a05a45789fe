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
  tiling::TileLayout::check(options.tile_size, network.size_multiple);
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
  const SourcePtr image = network_input(open_scene(scene, progress), contract, options.allow_mismatch, progress);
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

void protect(const io::Staging& staging, std::initializer_list<SourcePtr> sources) {
  for (const SourcePtr& source : sources) staging.protect(source->info().files);
}

std::vector<fs::path> named_files(const TrainOptions& options) {
  std::vector<fs::path> files = options.scene.named_files();
  files.insert(files.end(), {options.reference.classes, options.pretrained});
  if (options.teacher) std::ranges::copy(options.teacher->model.files(), std::back_inserter(files));
  return files;
}

/// What a model is trained and validated on.
struct Material {
  std::optional<training::Split> split;
  std::optional<training::LabelledGround> lessons;
  std::size_t teacher_tiles = 0;
};

/// Completes the contract's legend.
training::Split labelled_split(const Scene& scene, const TrainOptions& options, inference::Contract& contract,
                               Progress& progress) {
  const Reference reference = open_reference(options.reference, scene.image->info(), contract.legend, progress);
  contract.legend = reference.legend;
  // The scene fits a contract that was made from it, so there is nothing to say.
  Progress silent;
  const auto ground = survey_training(network_input(scene, contract, true, silent), reference, options, progress);
  return options.validation_scene.empty() ? training::split_by_region(ground, options.recipe.seed)
                                          : training::Split{ground, survey_validation(options, contract, progress)};
}

/// Without labels, the teacher's map takes their place.
void add_lessons(Material& material, std::vector<training::SharedScene> scenes, const inference::Model& teacher,
                 const TrainOptions& options, Progress& progress) {
  constexpr double kShareOfTime = 0.25;
  if (material.split && options.validation_scene.empty()) scenes.front().held_out = material.split->validation.labels;
  const std::optional<double> seconds = options.recipe.seconds;
  const training::Lessons lessons =
      training::ask_teacher(teacher, options.recipe.device, scenes,
                            seconds ? std::optional(kShareOfTime * *seconds) : std::nullopt, progress);
  material.teacher_tiles = lessons.tiles;
  const auto ground =
      survey(lessons.image, {teacher.contract.legend, lessons.classes, lessons.image->grid().window()}, progress);
  if (material.split) {
    material.lessons = lessons.softened(ground);
    return;
  }
  const training::Split split = training::split_by_region(ground, options.recipe.seed);
  material.split = {lessons.softened(split.training), split.validation};
}

}  // namespace

Report train(const TrainOptions& options, Progress& progress) {
  const Stopwatch clock;
  const inference::Network& network = inference::find_network(options.network);
  training::Recipe recipe = complete_recipe(options, network);
  const auto teacher = options.teacher ? std::optional(open_model(options.teacher->model)) : std::nullopt;
  Legend legend = teacher ? teacher->contract.legend : Legend{};
  if (!options.reference.classes.empty()) legend = io::read_legend(options.reference.classes);
  const io::Staging staging(options.output.path, options.output.overwrite, named_files(options));
  const Scene scene =
      open_scene(teacher ? as_the_model_wants(options.scene, teacher->contract) : options.scene, progress).clipped();

  inference::Model model{contract_for(*scene.rounded_image()), {}};
  inference::Contract& contract = model.contract;
  contract.network = network.name;
  contract.revision = network.revision;
  contract.tile_size = options.tile_size;
  contract.legend = legend;
  contract.validated_on_teacher = options.reference.path.empty();
  Material material;
  if (!contract.validated_on_teacher) material.split = labelled_split(scene, options, contract, progress);
  if (teacher && options.teacher) {
    require_same_classes(contract.legend, *teacher, options.teacher->model.path);
    const auto scenes = share_scenes(scene, options.scene, options.teacher->imagery, teacher->contract, contract,
                                     options.allow_mismatch, progress);
    for (const training::SharedScene& shared : scenes) {
      protect(staging, {shared.for_student});
      contract.simulated = contract.simulated || shared.for_student->info().simulated || teacher->contract.simulated;
    }
    add_lessons(material, scenes, *teacher, options, progress);
  }
  if (!material.split) throw InputError("Training needs --labels, --teacher or both.");
  const training::Split& split = *material.split;
  protect(staging, {split.training.image, split.training.labels, split.validation.image, split.validation.labels});

  model.weights = model.graph().initial_weights(recipe.seed);
  const std::string pretrained = load_pretrained(options.pretrained, model, progress);
  // Reading a large scene must not leave the training itself with no time.
  if (recipe.seconds) recipe.seconds = std::max(0.5 * *recipe.seconds, (0.995 * *recipe.seconds) - clock.seconds());
  progress.note(std::format("Training on {}.", recipe.device.describe()));
  const training::Outcome outcome = training::train(model, split, material.lessons, recipe, progress);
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
          {"validation", report_scores(outcome.validation, contract.legend)},
          {"validated_against", contract.validated_on_teacher ? "teacher" : "labels"},
          {"teacher_tiles", material.teacher_tiles},
          {"precision_costs", inference::costs_to_json(model.precision)},
          {"seconds", clock.seconds()}};
}

}  // namespace cropmap::pipeline
