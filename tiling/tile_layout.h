#pragma once

#include <cstddef>

#include "core/window.h"

namespace cropmap::tiling {

struct Tile {
  /// What the predictor sees. At the scene's far edges it is moved back, so that it holds imagery and not padding.
  Window input;
  /// The part of the prediction that is used. It shares exactly the overlap with each neighbour's.
  Window used;
  /// The part of `used` that no later tile touches. These windows partition the scene.
  Window finished;
};

/// The sliding windows over a scene, numbered row by row.
class TileLayout {
 public:
  static constexpr int kLargestTile = 2048;
  /// docs/performance.md has the measurement behind this.
  static constexpr int kDefaultOverlap = 16;

  /// Tiles have sides of `tile_size`, a multiple of `size_multiple`, or less where the whole scene is smaller.
  TileLayout(int width, int height, int tile_size, int overlap, int size_multiple = 1);

  /// Throws an InputError unless tiles can have that size.
  static void check(int tile_size, int size_multiple);

  std::size_t count() const { return static_cast<std::size_t>(columns_.count) * rows_.count; }
  Tile operator[](std::size_t index) const;
  int width() const { return columns_.length; }
  int overlap() const { return overlap_; }

 private:
  struct Axis {
    int length = 0;
    int tile = 0;
    int count = 0;
  };

  int overlap_;
  Axis columns_;
  Axis rows_;
};

}  // namespace cropmap::tiling
