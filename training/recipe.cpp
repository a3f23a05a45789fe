#include "training/recipe.h"

#include "core/error.h"

namespace cropmap::training {

Recipe default_recipe(const inference::Network& network, const inference::Contract& contract) {
  constexpr double kSatellitePixelMetres = 5;
  constexpr double kPlantPixelMetres = 0.1;
  Recipe recipe;
  recipe.epochs = 200;
  recipe.steps = network.most_steps;
  recipe.sampling = {.chip_size = network.chip_size, .augmentation = {.flips = true, .drift = true}};
  if (network.task == inference::Task::patches && contract.pixel_size.value_or(Point{}).x >= kSatellitePixelMetres)
    recipe.sampling.chip_size = 8;
  // Calibrated values mean the same in every scene, but a camera's exposure varies from flight to flight.
  Augmentation& changes = recipe.sampling.augmentation;
  changes.brightness = changes.contrast = changes.saturation = contract.kind == ValueKind::colour8;
  recipe.batch_size = network.batch_size;
  recipe.learning_rate = network.learning_rate;
  // Where single plants show, their shape and rows tell them apart, and a small chip cuts those off.
  if (network.task == inference::Task::segmentation && contract.pixel_size &&
      contract.pixel_size->x < kPlantPixelMetres) {
    recipe.sampling.chip_size = 64;
    recipe.batch_size = 8;
  }
  return recipe;
}

Recipe paper_recipe(const inference::Network& network) {
  if (network.task == inference::Task::objects)
    throw InputError("The paper states no settings for {}. Leave --recipe out.", network.name);
  Recipe recipe = default_recipe(network, {});
  if (network.task == inference::Task::patches) {
    recipe.sampling.chip_size = 224;
    recipe.batch_size = 16;
    return recipe;
  }
  recipe.steps.reset();
  recipe.patience_epochs = 20;
  recipe.sampling = {.chip_size = 256, .augmentation = Augmentation::named({"paper"})};
  recipe.batch_size = 2;
  recipe.learning_rate = 1e-4;
  recipe.weight_decay = 1e-4;
  return recipe;
}

}  // namespace cropmap::training
