#pragma once

#include <memory>
#include <string>

#include "core/grid.h"

// Coordinate reference systems, which the rest of cropmap passes around as WKT.
namespace cropmap::io {

/// Such as "EPSG:32650 (WGS 84 / UTM zone 50N)".
std::string crs_name(const std::string& wkt);
/// Such as "EPSG:32650"; empty if it has none.
std::string crs_code(const std::string& wkt);
std::string crs_from_epsg(int code);
/// From a code, a PROJ string or WKT. Throws an InputError unless it is projected or geographic.
std::string parse_crs(const std::string& text);
std::string geographic_crs();
/// Whether it is projected or geographic, and so leads to longitude and latitude.
bool is_on_earth(const std::string& wkt);
std::string utm_crs_at(Point longitude_latitude);
/// An empty WKT matches only another.
bool same_crs(const std::string& first, const std::string& second);

/// What a CRS says of heights.
struct VerticalAxis {
  bool declared = false;
  bool above_ellipsoid = false;
  double metres_per_unit = 1;
};
VerticalAxis vertical_axis(const std::string& wkt);

/// Moves points between two CRSs, from any thread. Heights play no part, and a point with no image becomes NaN.
class Reprojection {
 public:
  Reprojection(const std::string& from, const std::string& to);

  Point forward(Point point) const { return transform(forward_.get(), point); }
  Point backward(Point point) const { return transform(backward_.get(), point); }

 private:
  class Direction;
  static Point transform(Direction* direction, Point point);

  /// Null if the two are the same.
  std::shared_ptr<Direction> forward_;
  std::shared_ptr<Direction> backward_;
};

}  // namespace cropmap::io
