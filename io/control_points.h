#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/grid.h"

namespace cropmap::io {

struct ControlPoint {
  /// From the image's corner, as in a Grid.
  Point pixel;
  /// Longitude and latitude on WGS 84.
  Point place;
  /// Above the ellipsoid.
  std::optional<double> height;
};

/// From a CSV with the columns column, row, longitude, latitude and perhaps height, or from points in any CRS with
/// the fields column and row, or with orthority's ji.
std::vector<ControlPoint> read_control_points(const std::string& path);

}  // namespace cropmap::io
