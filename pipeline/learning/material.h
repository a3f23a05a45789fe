#pragma once

#include "pipeline/learning/train_options.h"
#include "training/region_split.h"

namespace cropmap::pipeline {

/// What a model is trained and validated on, normalised.
struct Material {
  /// Of the imagery and the legend.
  inference::Contract contract;
  /// One for each fold.
  std::vector<training::Split> splits{};
  std::optional<training::LabelledGround> lessons{};
  bool labels_are_complete = false;
  std::vector<std::filesystem::path> files{};
  /// For the job's report.
  Report facts{};
};

/// `margin` is how far from a label a chip may reach.
Material gather_material(const TrainOptions& options, int margin, Progress& progress);

}  // namespace cropmap::pipeline
