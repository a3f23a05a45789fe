#pragma once

#include <map>

#include "core/legend.h"
#include "io/gdal.h"

// How a class raster carries its legend.
namespace cropmap::io {

/// As a palette, category names, an attribute table and metadata items.
void store_legend(const Legend& legend, GDALRasterBand& band);
/// What `store_legend` wrote; empty for a raster from elsewhere.
Legend read_stored_legend(GDALRasterBand& band);
/// What any raster's palette, category names and attribute table say of its values. Names may be empty.
std::map<int, MapClass> read_class_descriptions(GDALRasterBand& band);

}  // namespace cropmap::io
