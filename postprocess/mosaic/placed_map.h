#pragma once

#include <optional>

#include "core/class_block.h"
#include "core/grid.h"
#include "io/byte_raster.h"

namespace cropmap::postprocess {

/// A scene's map on another grid. Each pixel takes the one under its centre, which favours no class.
/// It serves one thread at a time.
class PlacedMap {
 public:
  /// `to_own` leads from the other grid's pixels to the map's. Without a `confidence` path, blocks have none.
  PlacedMap(const std::filesystem::path& classes, const std::filesystem::path& confidence,
            std::function<Point(Point)> to_own);

  ClassBlock read(const Window& window) const;

 private:
  void read_tile(const Window& tile, ClassBlock& block) const;

  io::ByteRaster classes_;
  std::optional<io::ByteRaster> confidence_;
  std::function<Point(Point)> to_own_;
};

}  // namespace cropmap::postprocess
