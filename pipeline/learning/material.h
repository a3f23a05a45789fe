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

/// `earlier` is that of the model that is fine-tuned, or else empty.
Material gather_material(const TrainOptions& options, const inference::Network& network,
                         const inference::Contract& earlier, Progress& progress);

training::LabelledGround normalised(training::LabelledGround ground, const inference::Contract& contract);

}  // namespace cropmap::pipeline
