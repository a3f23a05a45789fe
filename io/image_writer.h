#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/progress.h"
#include "core/source.h"

namespace cropmap::io {

/// How an image's values are stored.
struct Encoding {
  enum class Type : std::uint8_t {
    /// Nodata is 0, so valid pixels are at least 1.
    uint16,
    /// Nodata is NaN.
    float32,
    /// For labels. Nodata is 255.
    byte,
  };
  Type type = Type::uint16;
  /// A value is its stored number times this.
  double scale = 1;
};

/// Streams `source` to a tiled GeoTIFF. Returns how many values lay more than one step outside what `encoding` holds.
std::int64_t write_image(const Source& source, const std::filesystem::path& path, const Encoding& encoding,
                         const std::vector<std::string>& creation_overrides, Progress& progress);

}  // namespace cropmap::io
