#pragma once

#include <string>

#include "core/source.h"
#include "io/gdal.h"

// How what cropmap knows about an image is kept in a GDAL dataset.
namespace cropmap::io {

/// Everything but the bands and the scale.
SourceInfo read_source_info(GDALDataset& dataset, const std::string& path);
Band read_band(GDALRasterBand& band);

/// Records the bands and whatever `read_source_info` reads besides the grid.
void write_source_info(const SourceInfo& info, GDALDataset& dataset);

}  // namespace cropmap::io
