#pragma once

#include "core/progress.h"
#include "core/source.h"

namespace cropmap::pipeline {

/// The images of a mosaic, with the names and wavelengths of a UAV camera's bands filled in. An empty `camera`
/// changes nothing.
std::vector<SourcePtr> with_camera_bands(std::vector<SourcePtr> images, const std::string& camera, Progress& progress);

}  // namespace cropmap::pipeline
