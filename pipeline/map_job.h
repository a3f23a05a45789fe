#pragma once

#include "io/zones.h"
#include "pipeline/analysis/polygons.h"
#include "pipeline/job.h"
#include "pipeline/mapper.h"

namespace cropmap::pipeline {

/// What a batch asks of each scene's map, besides its unsieved classes.
struct PartOfBatch {
  struct Answer {
    Grid grid;
    /// Around the observed pixels.
    std::vector<Point> outline;
    /// Tells it from the answers of other models, settings and releases.
    std::string tag;
    std::size_t tiles_recalled = 0;
  };

  /// A folder that holds nothing of other input files.
  std::filesystem::path checkpoint;
  double checkpoint_seconds = 0;
  /// The folder of a finished map of the same files. If its tag is the same, the network is not run.
  std::filesystem::path earlier;
  std::string earlier_tag;
  std::function<void(const Answer&)> tell;
};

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
  std::optional<PartOfBatch> batch{};
};

Report map(const MapOptions& options, Progress& user);

}  // namespace cropmap::pipeline
