#pragma once

#include "pipeline/scene/scene.h"

namespace cropmap::pipeline {

/// The scene at `options.path` alone, without its clip. It lies on the grid of `first_date` unless that is null.
Scene open_date(const SceneOptions& options, const SourcePtr& first_date, Progress& progress);

}  // namespace cropmap::pipeline
