#pragma once

#include "pipeline/learning/distillation.h"
#include "pipeline/learning/gatherer.h"
#include "training/recipe.h"

namespace cropmap::pipeline {

/// What the user has changed of a recipe.
struct RecipeOptions {
  bool from_paper = false;
  /// It counts from the job's start.
  std::optional<double> seconds;
  std::optional<int> epochs;
  std::optional<int> steps;
  std::optional<int> chip_size;
  std::optional<int> batch_size;
  std::optional<double> learning_rate;
  std::optional<double> balance;
  std::optional<training::Augmentation> augmentation;
  std::optional<int> seed;
  inference::Device device;
  bool allow_half_precision = true;
};

/// What applies only to photos.
struct PhotoOptions {
  std::optional<int> size;
  /// For training, validation and test.
  std::optional<std::array<double, 3>> shares;
  /// A column of a table that names the photos, and that table if it is not the files.csv beside them.
  std::string group_by;
  std::string groups;
  /// Images with masks are scenes, whatever they look like.
  bool as_scenes = false;

  bool any_given() const { return size || shares || !group_by.empty(); }
};

struct TrainOptions {
  /// As `list_data` takes them. With a teacher there may be no labels.
  std::vector<std::string> scenes;
  std::vector<std::string> labels;
  GatherOptions gathering;
  /// If there are none, and no folder of them, some ground is held out.
  std::vector<std::string> validation_scenes;
  std::vector<std::string> validation_labels;
  std::string validation_pan;
  std::vector<std::string> validation_later_dates;
  int folds = 1;
  /// May be empty if there is an `earlier` model.
  std::string network;
  std::vector<std::string> without;
  /// Empty for the one that suits the device.
  std::string backbone;
  PhotoOptions photos;
  /// As `load_pretrained` takes it.
  std::string pretrained;
  /// A model to fine-tune; empty for none.
  std::string earlier;
  std::optional<TeacherOptions> teacher;
  RecipeOptions recipe;
  std::optional<int> tile_size;
  /// The mean number of pixels in one of the finest image objects.
  std::optional<double> object_size;
  /// By default, where the labels are complete.
  bool balances_areas = true;
  /// Never start anew over a checkpoint, even with `output.overwrite`.
  bool resume = false;
  double checkpoint_seconds = 0;
  OutputOptions output;
};

/// Throws an InputError if an option does not suit the network.
void check_options(const TrainOptions& options, const inference::Network& network);

/// Until the `imagery` is known, an empty contract gives the largest chips that there may be.
training::Recipe recipe_for(const TrainOptions& options, const inference::Network& network,
                            const inference::Contract& imagery);

Report report_recipe(const training::Recipe& recipe);

}  // namespace cropmap::pipeline
