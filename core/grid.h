#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "core/window.h"

namespace cropmap {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Point {
  double x = 0;
  double y = 0;

  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  Point operator*(double factor) const { return {x * factor, y * factor}; }
  bool finite() const { return std::isfinite(x) && std::isfinite(y); }
};

inline double length(Point vector) { return std::hypot(vector.x, vector.y); }
inline Point centre_of(const Window& window) {
  return {window.x + (window.width / 2.0), window.y + (window.height / 2.0)};
}

/// Points spread evenly over a window from edge to edge, `count` along each side.
std::vector<Point> lattice_over(const Window& window, int count);

/// The smallest rectangle that holds the finite points added to it.
struct Box {
  Point low{kInfinity, kInfinity};
  Point high{-kInfinity, -kInfinity};

  void add(Point point);
  /// Adds the centres of its pixels.
  void add(const Window& window);
  bool empty() const { return low.x > high.x; }
  Point size() const { return high - low; }
  /// The pixels that it touches, if it is in pixel coordinates.
  Window window() const;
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

/// The affine map that agrees with `map` at `point` and a `step` from it along each axis.
Affine tangent_at(Point point, double step, const std::function<Point(Point)>& map);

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
  /// The same ground from the same origin, in pixels `factor` times as large.
  Grid coarser(int factor) const;
  Grid part(const Window& window) const;
};

}  // namespace cropmap
