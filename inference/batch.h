#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/block.h"

namespace cropmap::inference {

/// Cuts a runner's output, batch x channels x height x width, into a block for each tile with its window and mask.
/// Invalid pixels keep whatever the runner gave.
inline std::vector<Block> blocks_of(const float* output, int channels, std::span<const Block> tiles) {
  std::vector<Block> blocks;
  for (const Block& tile : tiles) {
    Block& block = blocks.emplace_back(tile.window, channels);
    std::copy_n(output, block.values.size(), block.values.begin());
    output += block.values.size();
    block.valid = tile.valid;
  }
  return blocks;
}

}  // namespace cropmap::inference
