#pragma once

#include "pipeline/job.h"
#include "pipeline/mapper.h"

namespace cropmap::pipeline {

struct MapOptions {
  SceneOptions scene;
  ModelOptions model;
  /// Its path is a folder.
  OutputOptions output;
  /// Any of "classes", "confidence", "fields" and "areas"; empty for all.
  std::vector<std::string> only;
};

Report map(const MapOptions& options, Progress& progress);

}  // namespace cropmap::pipeline
