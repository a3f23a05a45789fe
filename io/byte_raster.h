#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "core/window.h"

class GDALDataset;

namespace cropmap::io {

/// One of cropmap's own rasters, as the numbers that it stores. It serves one thread at a time.
class ByteRaster {
 public:
  explicit ByteRaster(const std::filesystem::path& path);

  /// With 255 beyond the raster.
  std::vector<std::uint8_t> read(const Window& window) const;
  /// All of it at about one pixel in `step`, from its overviews.
  template <typename Pixel>
  std::vector<Pixel> thumbnail(int step) const;

 private:
  std::shared_ptr<GDALDataset> dataset_;
};

}  // namespace cropmap::io
