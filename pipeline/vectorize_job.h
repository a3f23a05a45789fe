#pragma once

#include "core/progress.h"
#include "io/class_raster.h"
#include "pipeline/analysis/polygons.h"

namespace cropmap::pipeline {

Report vectorize(const io::ClassRasterOptions& map, CleanupOptions options, const OutputOptions& output,
                 Progress& progress);

}  // namespace cropmap::pipeline
