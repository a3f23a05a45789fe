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

/// A north-up grid that covers `box`, with pixels of `metres` on the ground. Its origin is a multiple of the pixel
/// size, so that the grids of neighbouring scenes line up.
Grid grid_over(const Box& box, const std::string& crs, Point metres);

}  // namespace cropmap::io
