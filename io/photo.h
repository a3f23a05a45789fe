#pragma once

#include <filesystem>
#include <optional>

#include "core/grid.h"
#include "core/picture.h"

namespace cropmap::io {

/// Upright and in colour, with white behind anything transparent.
struct Photo {
  static constexpr std::size_t kMostPixels = 250'000'000;
  static constexpr int kLongestSide = 65'535;

  /// Perhaps shrunk by a whole factor.
  Picture picture;
  /// Its size before that.
  Window extent;
  /// Longitude and latitude in WGS 84.
  std::optional<Point> position;

  Picture squared(int side) const;
  /// Shrunk until no side is longer than `side`, if one is.
  Picture within(int side) const;
};

/// What a photo is needed for. It is decoded no larger than that takes.
enum class Fit : std::uint8_t { squared, within };

/// Reads JPEG, PNG, TIFF, WebP, BMP and GIF, by their content. Throws an InputError with the reason alone, for the
/// caller to put beside the name, if it is none of these, is damaged or is past the limits.
Photo read_photo(const std::filesystem::path& path, Fit fit, int side);
/// The same, without decoding it.
Window photo_extent(const std::filesystem::path& path);

/// Whether it is an image in colour, other than a TIFF, that nothing places on a map.
bool is_plain_photo(const std::filesystem::path& path);

}  // namespace cropmap::io
