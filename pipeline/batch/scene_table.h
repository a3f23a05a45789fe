#pragma once

#include "pipeline/batch/options.h"

namespace cropmap::pipeline {

/// A CSV of values for single scenes.
class SceneTable {
 public:
  /// An empty path gives an empty table.
  SceneTable(std::string path, Progress& progress);

  struct Row {
    int number = 0;
    std::string scene;
    Settings settings;
  };

  struct Names {
    std::string id;
    std::string name;
    /// Without secrets.
    std::vector<std::string> paths;
  };

  const std::vector<Row>& rows() const { return rows_; }
  /// For each scene, `shared` with its row's values in place. Throws an InputError unless that is clear.
  std::vector<Settings> settings_of(const std::vector<Names>& scenes, const Settings& shared, Progress& progress) const;

 private:
  std::string path_;
  std::vector<Row> rows_;
};

}  // namespace cropmap::pipeline
