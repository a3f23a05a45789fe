#include "pipeline/learning/train_options.h"

#include "tiling/tile_layout.h"

namespace cropmap::pipeline {

using inference::Task;

namespace {

void check_photo_options(const TrainOptions& options, const inference::Network& network) {
  if (!options.backbone.empty() && !network.takes_any_backbone)
    throw InputError("{} has no choice of backbone. Leave --backbone out.", network.name);
  if (network.task != Task::photos) return;
  if (!options.labels.empty() || options.teacher || options.recipe.chip_size || options.tile_size ||
      options.object_size || options.photos.as_scenes) {
    throw InputError(
        "{} classifies whole photos, which it takes in a folder for each class. So it takes none of --labels, "
        "--teacher, "
        "--chip, --tile, --object-size and --as-scenes; --size sets the side of its input.",
        network.name);
  }
}

}  // namespace

void check_options(const TrainOptions& options, const inference::Network& network) {
  inference::modules_off(network, options.without);
  check_photo_options(options, network);
  const RecipeOptions& given = options.recipe;
  const int chip_size = recipe_for(options, network, {}).sampling.chip_size;
  if (network.task == Task::patches && !inference::is_patch_size(chip_size))
    throw InputError("{} needs --chip to be 8, 16 or a multiple of 32 up to 256.", network.name);
  if (chip_size % network.size_multiple != 0)
    throw InputError("{} needs --chip to be a multiple of {}.", network.name, network.size_multiple);
  if (options.tile_size) tiling::TileLayout::check(*options.tile_size, network.size_multiple);
  if (network.task == Task::segmentation && options.object_size)
    throw InputError("{} classifies pixels, so it takes no --object-size.", network.name);
  const bool for_networks = given.chip_size || given.batch_size || given.learning_rate || given.augmentation ||
                            options.teacher || !options.earlier.empty() ||
                            !(options.pretrained.empty() || options.pretrained == "none");
  if (network.task == Task::objects && for_networks)
    throw InputError(
        "{} is no neural network, so it takes none of --chip, --batch, --learning-rate, --augment, --teacher, --from "
        "and --pretrained.",
        network.name);
  if (!options.earlier.empty() && !options.pretrained.empty())
    throw InputError("Give --from or --pretrained, not both.");
  if (options.folds > 1 && (options.teacher || !options.validation_scenes.empty()))
    throw InputError("--folds makes its own validation ground, so it takes neither --val nor --teacher.");
}

training::Recipe recipe_for(const TrainOptions& options, const inference::Network& network,
                            const inference::Contract& imagery) {
  // At the full rate, a model would forget most of what it is meant to bring along.
  constexpr double kFineTuningRate = 0.25;
  const RecipeOptions& given = options.recipe;
  training::Recipe recipe =
      given.from_paper ? training::paper_recipe(network) : training::default_recipe(network, imagery);
  if (given.seconds || given.epochs || given.steps) {
    recipe.seconds = given.seconds;
    // Photos are few, and more time than their epochs take would not help.
    if (!given.seconds || imagery.photo_size == 0) recipe.epochs = given.epochs;
    recipe.steps = given.steps;
  }
  if (!options.earlier.empty() && !given.from_paper) recipe.learning_rate *= kFineTuningRate;
  recipe.learning_rate = given.learning_rate.value_or(recipe.learning_rate);
  recipe.batch_size = given.batch_size.value_or(recipe.batch_size);
  recipe.sampling = {
      given.chip_size.value_or(recipe.sampling.chip_size), given.balance.value_or(recipe.sampling.balance),
      given.augmentation.value_or(recipe.sampling.augmentation), static_cast<std::uint64_t>(given.seed.value_or(0))};
  if (imagery.photo_size > 0 && network.task == Task::photos) recipe.sampling.chip_size = imagery.photo_size;
  const training::Augmentation& changes = recipe.sampling.augmentation;
  if ((changes.hue || changes.clahe) && !imagery.bands.empty() &&
      (imagery.bands.size() != 3 || imagery.kind != ValueKind::colour8))
    throw InputError("--augment hue and clahe are for three bands of 8-bit colour.");
  recipe.device = given.device;
  recipe.allow_half_precision = given.allow_half_precision;
  recipe.repeatable = given.seed && !given.seconds;
  return recipe;
}

Report report_recipe(const training::Recipe& recipe) {
  Report report{{"seconds", or_null(recipe.seconds)},    {"epochs", or_null(recipe.epochs)},
                {"steps", or_null(recipe.steps)},        {"patience_epochs", or_null(recipe.patience_epochs)},
                {"chip", recipe.sampling.chip_size},     {"batch", recipe.batch_size},
                {"learning_rate", recipe.learning_rate}, {"weight_decay", recipe.weight_decay},
                {"balance", recipe.sampling.balance},    {"augment", recipe.sampling.augmentation.names()},
                {"seed", recipe.sampling.seed}};
  if (recipe.backbone_rate != 1) report["backbone_learning_rate"] = recipe.backbone_rate * recipe.learning_rate;
  if (recipe.plain_descent) report["optimiser"] = "sgd";
  return report;
}

}  // namespace cropmap::pipeline
