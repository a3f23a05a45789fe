#pragma once

#include "pipeline/job.h"
#include "pipeline/mapper.h"
#include "pipeline/reference.h"

// Both score the pixels or points that are mapped and labelled. Without a legend file, the map's or model's own is
// used.
namespace cropmap::pipeline {

/// `confidence` is as in ClassRasterOptions, and `stratified` as in PointOptions.
Report evaluate_map(const std::string& path, const std::string& confidence, const ReferenceOptions& options,
                    bool stratified, Progress& progress);

struct ModelEvaluation {
  /// As `list_data` takes them. Of a data set with splits, the last split is scored.
  std::vector<std::string> scenes;
  std::vector<std::string> labels;
  /// For each of them.
  SceneOptions scene;
  ReferenceOptions reference;
  ModelOptions model;
  /// Also score each corruption of the imagery.
  bool robustness = false;
  /// For a classifier of photos: the folder for its report.
  std::optional<OutputOptions> output{};
};

Report evaluate_model(const ModelEvaluation& options, Progress& progress);

}  // namespace cropmap::pipeline
