#pragma once

#include "pipeline/job.h"
#include "pipeline/scene/scene.h"

namespace cropmap::pipeline {

/// Writes the scene as `map` and `train` see it before they normalise it.
Report prepare(const SceneOptions& options, const OutputOptions& output, Progress& progress);

}  // namespace cropmap::pipeline
