#pragma once

#include "pipeline/mapper.h"
#include "pipeline/reference.h"

// Both score the pixels that are mapped and labelled. Without a legend file, the map's or model's own is used.
namespace cropmap::pipeline {

Report evaluate_map(const std::string& path, const ReferenceOptions& options, Progress& progress);
Report evaluate_model(const SceneOptions& scene, const ModelOptions& model, const ReferenceOptions& options,
                      Progress& progress);

}  // namespace cropmap::pipeline
