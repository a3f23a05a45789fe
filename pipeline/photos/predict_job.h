#pragma once

#include "pipeline/job.h"
#include "pipeline/mapper.h"

namespace cropmap::pipeline {

struct PredictOptions {
  /// Photos, and folders of them.
  std::vector<std::string> paths;
  ModelOptions model;
  OutputOptions output;
  /// For a classifier.
  bool explain = false;
  double unsure_below = 0;
  /// For masks: the longest side, and the class of healthy leaf if its name does not say so.
  std::optional<int> size;
  std::string healthy;
};

/// Its report's "exit_code" is 3 if some files could not be read.
Report predict(const PredictOptions& options, Progress& progress);

}  // namespace cropmap::pipeline
