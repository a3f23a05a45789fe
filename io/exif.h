#pragma once

#include <filesystem>
#include <optional>

#include "core/grid.h"

namespace cropmap::io {

/// GDAL gives these only for JPEG, and rounds a position to six digits.
struct Exif {
  /// From 1, for upright, to 8.
  int orientation = 1;
  /// Longitude and latitude in WGS 84.
  std::optional<Point> position;
};

/// Of a JPEG, PNG, WebP or TIFF file. Tags that are missing or broken keep their defaults.
Exif read_exif(const std::filesystem::path& path);

}  // namespace cropmap::io
