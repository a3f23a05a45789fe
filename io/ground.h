#pragma once

#include <optional>
#include <string>

#include "core/grid.h"
#include "core/pixel_areas.h"

// What a grid's pixels measure on the ellipsoid, whatever the units and distortion of its CRS.
namespace cropmap::io {

/// The value for Grid::pixel_size.
std::optional<Point> ground_pixel_size(const Grid& grid);

PixelAreas ground_areas(const Grid& grid);

/// Such as "EPSG:32650 (WGS 84 / UTM zone 50N)".
std::string crs_name(const std::string& wkt);
std::string crs_from_epsg(int code);
/// An empty WKT matches only another.
bool same_crs(const std::string& first, const std::string& second);

}  // namespace cropmap::io
