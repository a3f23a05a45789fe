#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/window.h"

namespace cropmap {

struct Point {
  double x = 0;
  double y = 0;
};

/// An affine map, with its terms in the order of a GDAL geotransform.
struct Affine {
  std::array<double, 6> terms{0, 1, 0, 0, 0, 1};

  Point operator()(Point point) const;
  double determinant() const { return (terms[1] * terms[5]) - (terms[2] * terms[4]); }
  Affine inverse() const;
  /// The map that applies `first` and then this one.
  Affine after(const Affine& first) const;

  bool operator==(const Affine&) const = default;
};

/// Where pixels lie. Pixel (0, 0) covers the coordinates from 0 to 1, so its centre is at 0.5.
struct Grid {
  int width = 0;
  int height = 0;
  /// From pixel to map coordinates. The identity means that the raster has no georeferencing.
  Affine transform;
  /// WKT, or empty if there is none.
  std::string crs;
  /// The lengths of a pixel's sides at the grid's centre: ground metres, or map units where there is no CRS.
  std::optional<Point> pixel_size;

  Window window() const { return {0, 0, width, height}; }
  bool georeferenced() const { return transform != Affine{}; }
  /// The side of a square as large as a pixel.
  std::optional<double> resolution() const;
  /// The same ground from the same origin, in pixels of another size.
  Grid with_pixel_size(Point size) const;
};

}  // namespace cropmap
