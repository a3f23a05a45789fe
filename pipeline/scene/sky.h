#pragma once

#include "pipeline/scene/calibration.h"

namespace cropmap::pipeline {

/// What hides the ground of one date, from one coarse pass over all of it.
struct Sky {
  /// Masks on a coarse grid, or null: what was detected, and that together with the user's mask.
  SourcePtr detected;
  SourcePtr hidden;
  /// Top-of-atmosphere reflectance where nothing is hidden. Empty unless the scene is calibrated and needs it.
  Block overview;
};

/// Throws an InputError if the scene is cloudier than the options allow.
Sky survey_sky(const SceneInputs& inputs, const SceneGeometry& geometry, const std::optional<Calibration>& calibration,
               const SceneOptions& options, Report& report, Progress& progress);

}  // namespace cropmap::pipeline
