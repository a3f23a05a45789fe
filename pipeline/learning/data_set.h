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

  std::vector<Example> all() const;
  /// The test folder, or else that for validation, or else all.
  std::vector<Example> last_split(Progress& progress) const;
};

/// Each of `paths` is a scene, a folder of scenes, or a folder of images with masks or LabelMe files. `labels` has one
/// entry for all of them or one for each: a file, or a folder whose files are named after the images.
DataSet list_data(const std::vector<std::string>& paths, const std::vector<std::string>& labels,
                  const SceneOptions& options, Progress& progress);

/// Each of `paths` has a folder of photos for each class, or has those in train, val and test. An example's `labels`
/// is the name of its folder.
DataSet list_class_folders(const std::vector<std::string>& paths, Progress& progress);

/// Whether they are ordinary photos, of which the options say nothing that is said of scenes.
bool are_photos(const std::vector<Example>& examples, const SceneOptions& options);

/// Throws an InputError unless each has labels.
void require_labels(const std::vector<Example>& examples);

}  // namespace cropmap::pipeline
