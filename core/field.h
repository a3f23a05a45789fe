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

/// Its last corner joins its first.
using Ring = std::vector<Corner>;

/// A patch of one class whose pixels join by their sides.
struct Field {
  int class_value = 0;
  /// The outline, clockwise as the raster is displayed, and then the holes.
  std::vector<Ring> rings;
  std::int64_t pixels = 0;
  double square_metres = 0;
  double mean_confidence = 0;
};

}  // namespace cropmap
