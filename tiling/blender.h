#pragma once

#include <vector>

#include "core/block.h"
#include "tiling/tile_layout.h"

namespace cropmap::tiling {

/// The weights of the columns and of the rows of a tile's used window.
struct Fade {
  std::vector<float> across;
  std::vector<float> down;
};

Fade fade_of(const Tile& tile, int overlap);

/// Fades neighbouring tiles into each other with weights that add up to one. It holds only the overlaps that still
/// wait for a neighbour: one strip across the scene, and one beside the last tile.
class Blender {
 public:
  Blender(const TileLayout& layout, int classes);

  /// Cuts a prediction down to the tile's used window and weights it. Any thread may call this.
  Block weighted(const Tile& tile, const Block& prediction) const;

  /// Adds the earlier tiles' shares, which completes the tile's finished window. Call it in the layout's order,
  /// leaving out tiles that have no valid pixel.
  void complete(const Tile& tile, Block& weighted);

 private:
  int overlap_;
  Block beside_;
  Block below_;
};

}  // namespace cropmap::tiling
