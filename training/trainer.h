#pragma once

#include <optional>

#include "core/progress.h"
#include "training/checkpoint.h"
#include "training/recipe.h"
#include "training/scoring.h"

namespace cropmap::training {

struct Outcome {
  History history;
  /// Of the weights that were kept.
  Validation validation;
  bool half_precision = false;
  /// The steps that an earlier run had taken.
  std::int64_t resumed_at = 0;
  /// Spent on steps by this run, with their chips but without validation.
  double step_seconds = 0;
};

/// Trains a network from `model`'s weights, or from the checkpoint, and leaves there the ones that scored the best mean
/// IoU on the validation ground. With `lessons`, half of each batch is drawn from those.
Outcome train(inference::Model& model, const Split& split, const std::optional<LabelledGround>& lessons,
              const Recipe& recipe, Checkpoint& checkpoint, Progress& progress);

/// Undoes what weights and balanced sampling have added to rare classes, by an offset to each class's score. It holds
/// only if the labels cover the ground as it comes. Returns the validation afterwards.
Validation balance_areas(inference::Model& model, const Split& split, const Validation& before,
                         const inference::Device& device);

}  // namespace cropmap::training
