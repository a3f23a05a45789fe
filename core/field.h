#pragma once

#include <cstdint>
#include <vector>

namespace cropmap {

/// A corner of a pixel.
struct Corner {
  int x = 0;
  int y = 0;

  bool operator==(const Corner&) const = default;
};

/// Positive if `first`, `second` and `third` run clockwise as the raster is displayed, and 0 if they are in line.
constexpr std::int64_t cross(Corner first, Corner second, Corner third) {
  return (std::int64_t{second.x - first.x} * (third.y - first.y)) -
         (std::int64_t{second.y - first.y} * (third.x - first.x));
}

/// Its last corner joins its first.
using Ring = std::vector<Corner>;

/// A patch of one class whose pixels join by their sides.
struct Field {
  /// From 1. The parts of a patch that had to be split share it.
  std::int64_t id = 0;
  int class_value = 0;
  /// The outline, clockwise as the raster is displayed, and then the holes.
  std::vector<Ring> rings;
  std::int64_t pixels = 0;
  /// Of its pixels, in the unit of the PixelAreas that measured them.
  double area = 0;
  double mean_confidence = 0;
};

}  // namespace cropmap
