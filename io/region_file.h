#pragma once

#include <string>

#include "core/progress.h"
#include "core/region.h"

namespace cropmap::io {

/// The pixels of the scene's grid that a file marks, in any CRS: its polygons, or the non-zero pixels of a raster.
Region open_region(const std::string& path, const SourceInfo& scene, Progress& progress);

/// A number for the pixels of each polygon that touches `wanted`. Where they overlap, the later one wins.
SourcePtr open_parcels(const std::string& path, const SourceInfo& scene, const Window& wanted, Progress& progress);

/// Throws an InputError unless the file opens as a raster or as vectors.
void check_opens(const std::string& path);

}  // namespace cropmap::io
