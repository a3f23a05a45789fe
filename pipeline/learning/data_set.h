#pragma once

#include <string>
#include <vector>

#include "core/progress.h"
#include "pipeline/scene/options.h"

namespace cropmap::pipeline {

struct Example {
  std::string scene;
  /// Empty if none was given or found.
  std::string labels;
};

/// Scenes with their label files, by their names alone.
struct DataSet {
  std::vector<Example> examples;
  /// From the folders val and test beside train, as `chips` writes them.
  std::vector<Example> validation{};
  std::vector<Example> test{};
  /// A classes.csv that came with a folder; empty if none did.
  std::string classes{};
};

/// Each of `paths` is a scene, a folder of scenes, or a folder of images with masks or LabelMe files. `labels` has one
/// entry for all of them or one for each: a file, or a folder whose files are named after the images.
DataSet list_data(const std::vector<std::string>& paths, const std::vector<std::string>& labels,
                  const SceneOptions& options, Progress& progress);

/// Throws an InputError unless each has labels.
void require_labels(const std::vector<Example>& examples);

}  // namespace cropmap::pipeline
