#pragma once

#include <string>
#include <vector>

#include "core/progress.h"
#include "core/source.h"

namespace cropmap::io {

/// For each band of `scene`, each reference panel's reading (x) and its known reflectance (y). The file is a CSV with
/// the columns band, reading and reflectance, or polygons with the field reflectance or a field for each band.
std::vector<std::vector<Point>> read_panels(const std::string& path, const Source& scene, Progress& progress);

}  // namespace cropmap::io
