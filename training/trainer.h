#pragma once

#include <cstdint>
#include <optional>

#include "core/progress.h"
#include "inference/device.h"
#include "inference/model.h"
#include "postprocess/accuracy.h"
#include "training/region_split.h"

namespace cropmap::training {

struct Recipe {
  /// If given, the schedule is laid out over this time and `epochs` is not used.
  std::optional<double> seconds;
  /// An epoch draws as many pixels as are labelled, and has at least 50 steps.
  int epochs = 200;
  int chip_size = 0;
  int batch_size = 0;
  double learning_rate = 0;
  double weight_decay = 0.05;
  std::uint64_t seed = 0;
  inference::Device device;
  bool allow_half_precision = true;
};

struct Outcome {
  /// Of the weights that were kept.
  postprocess::ConfusionMatrix validation;
  std::int64_t steps = 0;
  bool stopped_early = false;
  bool half_precision = false;
};

/// Trains from `model`'s weights, and leaves there the ones that scored the best mean IoU on the validation ground,
/// with what lower precisions cost them. With `lessons`, half of each batch is drawn from those.
Outcome train(inference::Model& model, const Split& split, const std::optional<LabelledGround>& lessons,
              const Recipe& recipe, Progress& progress);

}  // namespace cropmap::training
