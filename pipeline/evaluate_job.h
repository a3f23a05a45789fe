#pragma once

#include "pipeline/job.h"
#include "pipeline/mapper.h"
#include "pipeline/reference.h"

// Both score the pixels or points that are mapped and labelled. Without a legend file, the map's or model's own is
// used.
namespace cropmap::pipeline {

/// `confidence` is as in ClassRasterOptions, and `stratified` as in PointOptions.
Report evaluate_map(const std::string& path, const std::string& confidence, const ReferenceOptions& options,
                    bool stratified, Progress& progress);
Report evaluate_model(const SceneOptions& scene, const ModelOptions& model, const ReferenceOptions& options,
                      Progress& progress);

}  // namespace cropmap::pipeline
