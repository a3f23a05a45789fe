#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/grid.h"
#include "io/gdal.h"

namespace cropmap::io {

enum class Overviews : std::uint8_t { mode, mean };

/// Writes one band, whose highest value is nodata, as a Cloud-Optimised GeoTIFF. The format puts overviews first, so
/// tiles are staged in a file beside it. Overviews are made as the tiles arrive, and each tile is staged once, when
/// complete.
template <typename Pixel>
class CogWriter {
 public:
  CogWriter(std::filesystem::path path, const Grid& grid, Overviews overviews,
            std::vector<std::string> creation_overrides);

  /// For palette and metadata, before the first write.
  GDALDataset& dataset() { return *staged_; }

  /// Every pixel must be written exactly once, in any order.
  void write(const Window& window, std::span<const Pixel> pixels) { write_to_level(0, window, pixels); }
  void finish();

 private:
  struct PartialTile {
    std::vector<Pixel> pixels;
    std::size_t filled = 0;
  };
  struct Level {
    GDALRasterBand* band;
    std::map<std::pair<int, int>, PartialTile> partial;
  };

  void write_to_level(std::size_t level, const Window& window, std::span<const Pixel> pixels);
  void add_levels();

  std::filesystem::path path_;
  Overviews overviews_;
  std::vector<std::string> creation_overrides_;
  Dataset staged_;
  std::vector<Level> levels_;
};

}  // namespace cropmap::io
