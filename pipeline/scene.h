#pragma once

#include <optional>
#include <string>

#include "core/progress.h"
#include "core/source.h"
#include "io/raster_source.h"

namespace cropmap::pipeline {

struct SceneOptions {
  std::string path;
  /// A panchromatic image to sharpen with; empty for none.
  std::string pan;
  io::RasterOptions raster;
  /// In ground metres.
  std::optional<double> resolution;
};

/// The chain of sources from the user's files to analysis-ready values. Every command starts from this.
SourcePtr open_scene(const SceneOptions& options, Progress& progress);

}  // namespace cropmap::pipeline
