#pragma once

#include <array>

#include "core/grid.h"

namespace cropmap {

/// A sensor model in rational polynomial coefficients (RPC00B). Places are longitude and latitude in degrees on
/// WGS 84, heights are above its ellipsoid, and pixels count from the image's corner, as in a Grid.
struct Rpc {
  using Polynomial = std::array<double, 20>;

  Point pixel_offset;
  Point pixel_scale;
  Point place_offset;
  Point place_scale;
  double height_offset = 0;
  double height_scale = 1;
  Polynomial column_numerator{};
  Polynomial column_denominator{};
  Polynomial row_numerator{};
  Polynomial row_denominator{};

  Point project(Point place, double height) const;
  /// NaN if the model has no answer.
  Point locate(Point pixel, double height) const;
};

}  // namespace cropmap
