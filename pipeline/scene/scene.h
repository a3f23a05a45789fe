#pragma once

#include "core/encoding.h"
#include "core/progress.h"
#include "core/region.h"
#include "pipeline/job.h"
#include "pipeline/scene/options.h"

namespace cropmap::pipeline {

struct Scene {
  /// All of it, whatever the clip, so that a clip changes no value and no class.
  SourcePtr image;
  /// The grid that the image would have without a model.
  Grid own_grid;
  std::optional<Region> clip{};
  /// How `prepare` stores values that were computed. A model is fed them rounded the same way.
  std::optional<Encoding> encoding{};
  /// What each stage found and used.
  Report preparation = Report::object();

  /// With its image cut to the clip.
  Scene clipped() const;
  SourcePtr rounded_image() const;
};

/// The chain of sources from the user's files to analysis-ready values. Every command starts from this.
Scene open_scene(const SceneOptions& options, Progress& progress);

/// UInt16 wherever it keeps the values: reflectance in steps of 0.0001, and counts as they are.
Encoding encoding_for(const Source& image);

}  // namespace cropmap::pipeline
