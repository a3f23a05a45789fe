#pragma once

#include "pipeline/job.h"
#include "pipeline/mapper.h"

namespace cropmap::pipeline {

/// The model's contract and its number of learnt parameters.
Report describe_model(const ModelFile& file);

/// With a model, also what mapping would do, and about how long the network would take.
Report describe_scene(const SceneOptions& options, const std::optional<ModelOptions>& model, Progress& progress);

}  // namespace cropmap::pipeline
