#include "pipeline/learning/material.h"

#include "core/text.h"
#include "io/legend_file.h"
#include "pipeline/conform.h"
#include "pipeline/learning/photo_material.h"
#include "preprocess/bands.h"
#include "training/trained_ground.h"

namespace cropmap::pipeline {
namespace {

using training::LabelledGround;

void warn_of_one_sided_classes(const training::Split& split, const Legend& legend, Progress& progress) {
  const auto only_in = [&](const LabelledGround& ground, const LabelledGround& other) {
    std::vector<std::string> names = class_names(ground, legend, true);
    for (const std::string& name : class_names(other, legend, true)) std::erase(names, name);
    return names;
  };
  if (const auto names = only_in(split.training, split.validation); !names.empty())
    progress.warn(std::format(
        "These classes have no validation ground, so nothing checks how well they are learnt: {}.", listed(names)));
  if (const auto names = only_in(split.validation, split.training); !names.empty())
    progress.warn(
        std::format("These classes occur only in the validation ground, so they cannot be learnt: {}.", listed(names)));
}

void warn_of_shared_ground(const training::Split& split, Progress& progress) {
  const std::vector<inference::TrainedGround> records = training::record_ground(split.training);
  const LabelledGround& ground = split.validation;
  std::function<void(Block&)> erase_trained;
  double unseen = 0;
  for (int scene = -1; const training::Cell& cell : ground.cells) {
    if (std::exchange(scene, cell.scene) != cell.scene)
      erase_trained = training::trained_ground_eraser(records, ground.scenes[scene].image->info());
    Block labels = ground.scenes[scene].labels->read(cell.window);
    if (erase_trained) erase_trained(labels);
    unseen += static_cast<double>(labels.valid_count());
  }
  if (const double share = 1 - (unseen / static_cast<double>(training::sum(ground.totals()))); share > 0.05)
    progress.warn(std::format(
        "{:.0f}% of the validation labels lie on training ground, so the score flatters the model.", 100 * share));
}

Material from_labels(const TrainOptions& options, const GatherOptions& gathering, const DataSet& data,
                     const Legend& legend, int margin, Progress& progress) {
  SceneOptions other = gathering.scene.for_another("");
  other.fusion.pan = options.validation_pan;
  other.later_dates = options.validation_later_dates;
  other.clip.clear();
  std::vector<Example> examples = data.examples;
  std::vector<Example> validation = data.validation;
  if (!options.validation_scenes.empty()) {
    if (options.validation_labels.empty() && options.labels.size() > 1)
      throw InputError("With several --labels, --val needs --val-labels.");
    validation =
        list_data(options.validation_scenes,
                  options.validation_labels.empty() ? options.labels : options.validation_labels, other, progress)
            .examples;
    require_labels(validation);
  }
  if (options.folds > 1) std::ranges::move(std::exchange(validation, {}), std::back_inserter(examples));

  Gatherer gatherer(gathering, margin, options.output.path.parent_path(), progress);
  LabelledGround ground = gatherer.gather(examples, legend);
  Material material{gatherer.contract()};
  ground = normalised(std::move(ground), material.contract);
  if (validation.empty()) {
    material.splits = training::split_ground(ground, options.folds, options.recipe.seed.value_or(0));
  } else {
    material.splits = {
        {ground, normalised(gatherer.gather_more(validation, other), material.contract), "scenes given for it"}};
    warn_of_shared_ground(material.splits.front(), progress);
  }
  for (const training::Split& split : material.splits)
    warn_of_one_sided_classes(split, material.contract.legend, progress);
  material.labels_are_complete = gatherer.labels_are_complete();
  material.files = gatherer.files();
  material.facts = {
      {"scenes", ground.scenes.size()}, {"label_shifts", gatherer.shifts()}, {"details", gatherer.details()}};
  return material;
}

/// Without labels, the teacher's map takes their place.
void add_lessons(Material& material, const Scene& scene, const inference::Model& teacher,
                 const TeacherOptions& teaching, const TrainOptions& options, Progress& progress) {
  constexpr double kShareOfTime = 0.25;
  inference::Contract& contract = material.contract;
  require_same_classes(contract.legend, teacher, teaching.model.path);
  std::vector<training::SharedScene> scenes =
      share_scenes(scene, options.gathering.scene, teaching.imagery, teacher.contract, contract,
                   options.gathering.allow_mismatch, progress);
  for (const training::SharedScene& shared : scenes) {
    std::ranges::copy(shared.for_student->info().files, std::back_inserter(material.files));
    contract.simulated = contract.simulated || shared.for_student->info().simulated || teacher.contract.simulated;
  }
  if (!material.splits.empty() && options.validation_scenes.empty())
    scenes.front().held_out = material.splits.front().validation.scenes.front().labels;
  const std::optional<double> seconds = options.recipe.seconds;
  const training::Lessons lessons =
      training::ask_teacher(teacher, options.recipe.device, scenes,
                            seconds ? std::optional(kShareOfTime * *seconds) : std::nullopt, progress);
  material.facts["teacher_tiles"] = lessons.tiles;
  const LabelledGround ground =
      training::survey(lessons.image, lessons.classes, static_cast<int>(contract.legend.size()), progress);
  if (!material.splits.empty()) {
    material.lessons = lessons.softened(ground);
    return;
  }
  material.splits = training::split_ground(ground, 1, options.recipe.seed.value_or(0));
  material.splits.front().training = lessons.softened(material.splits.front().training);
}

}  // namespace

LabelledGround normalised(LabelledGround ground, const inference::Contract& contract) {
  for (training::LabelledScene& scene : ground.scenes)
    scene.image = preprocess::normalised(scene.image, contract.statistics);
  return ground;
}

Material gather_material(const TrainOptions& options, const inference::Network& network,
                         const inference::Contract& earlier, Progress& progress) {
  // Fewer are shared out by region, as scenes are.
  constexpr std::size_t kFewestPhotos = 3;
  if (network.task == inference::Task::photos) return from_class_folders(options, network, earlier, progress);
  GatherOptions gathering = options.gathering;
  const DataSet data = list_data(options.scenes, options.labels, gathering.scene, progress);
  const bool may_be_photos = network.task == inference::Task::segmentation && !options.teacher &&
                             !options.photos.as_scenes && gathering.used_bands.empty() &&
                             data.examples.size() >= kFewestPhotos;
  if (may_be_photos && are_photos(data.examples, gathering.scene))
    return from_masked_photos(options, data, earlier, progress);
  if (options.photos.any_given())
    throw InputError("--size, --split and --group-by are for a folder of photos, and {} is read as scenes.",
                     options.scenes.front());
  const int margin = recipe_for(options, network, {}).sampling.chip_size;
  const std::string classes = gathering.reference.classes.empty() ? data.classes : gathering.reference.classes;
  Legend legend = classes.empty() ? Legend() : io::read_legend(classes);
  if (!options.teacher) return from_labels(options, gathering, data, legend, margin, progress);

  if (data.examples.size() > 1)
    throw InputError("--teacher takes one scene with its labels. Give further scenes with --imagery.");
  const inference::Model teacher = open_model(options.teacher->model);
  if (teacher.contract.task == inference::Task::photos)
    throw InputError("{} classifies whole photos, so it cannot teach a map.", options.teacher->model.path);
  if (legend.empty()) legend = teacher.contract.legend;
  gathering.scene = as_the_model_wants(gathering.scene, teacher.contract);
  gathering.scene.path = data.examples.front().scene;
  const Scene scene = open_scene(gathering.scene, progress).clipped();
  Material material;
  if (options.labels.empty()) {
    material.contract = first_contract(scene, gathering.used_bands, 1U << 21U).first;
    material.contract.legend = legend;
    material.contract.validated_on_teacher = true;
    material.facts = {{"scenes", 1}, {"label_shifts", Report::array()}, {"details", scene.preparation}};
  } else {
    material = from_labels(options, gathering, data, legend, margin, progress);
  }
  add_lessons(material, scene, teacher, *options.teacher, options, progress);
  return material;
}

}  // namespace cropmap::pipeline
