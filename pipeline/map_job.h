#pragma once

#include "io/zones.h"
#include "pipeline/analysis/polygons.h"
#include "pipeline/job.h"
#include "pipeline/mapper.h"

namespace cropmap::pipeline {

struct MapOptions {
  SceneOptions scene;
  ModelOptions model;
  CleanupOptions cleanup;
  /// Its path is empty for none.
  io::ZoneOptions zones;
  /// Its path is a folder.
  OutputOptions output;
  /// Any of "classes", "confidence", "fields", "areas", "report" and "item"; empty for all.
  std::vector<std::string> only;
  /// The options as the user gave them, for the record.
  Report given = Report::object();
};

Report map(const MapOptions& options, Progress& user);

}  // namespace cropmap::pipeline
