#include "training/recipe.h"

#include "core/error.h"
#include "inference/networks/backbones/backbone.h"

namespace cropmap::training {
namespace {

void suit_to_photos(const inference::Network& network, const inference::Contract& contract, Recipe& recipe) {
  Augmentation& changes = recipe.sampling.augmentation;
  changes = Augmentation::named({"flips", "brightness", "contrast", "saturation"});
  if (network.task != inference::Task::photos) {
    recipe.epochs = 40;
    recipe.sampling.chip_size = 64;
    recipe.batch_size = 8;
    return;
  }
  changes.rotation = changes.scale = changes.translation = changes.hue = true;
  recipe.epochs = 25;
  recipe.backbone_rate =
      inference::find_backbone(contract.backbone.empty() ? "resnet18" : contract.backbone).rate_share;
}

}  // namespace

std::string default_backbone(const inference::Network& network, const inference::Device& device) {
  if (!network.takes_any_backbone) return "";
  return device.cuda_index ? "convnext-base" : "mobilenetv2";
}

int default_photo_size(const inference::Network& network, const std::string& backbone,
                       const inference::Device& device) {
  constexpr int kOnGpu = 224;
  return round_up(device.cuda_index ? kOnGpu : network.chip_size,
                  backbone.empty() ? network.size_multiple : inference::find_backbone(backbone).size_multiple);
}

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
  if (network.task == inference::Task::photos || contract.photo_size > 0) suit_to_photos(network, contract, recipe);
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
  if (network.task == inference::Task::photos) {
    const bool is_cannet = !network.takes_any_backbone;
    recipe.epochs = 100;
    recipe.batch_size = 32;
    recipe.plain_descent = true;
    recipe.weight_decay = is_cannet ? 0 : 5e-4;
    recipe.learning_rate = is_cannet ? 1e-4 : 2e-3;
    recipe.backbone_rate = is_cannet ? 1 : 0.1;
    recipe.sampling = {.chip_size = is_cannet ? 256 : 224,
                       .augmentation = is_cannet ? Augmentation::named({"flips", "translation"})
                                                 : Augmentation::named({"flips", "rotation", "brightness", "contrast",
                                                                        "saturation", "hue"})};
    return recipe;
  }
  recipe.patience_epochs = 20;
  recipe.sampling = {.chip_size = 256, .augmentation = Augmentation::named({"paper"})};
  recipe.batch_size = 2;
  recipe.learning_rate = 1e-4;
  recipe.weight_decay = 1e-4;
  return recipe;
}

}  // namespace cropmap::training
