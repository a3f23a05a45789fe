#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/block.h"
#include "inference/contract.h"

namespace cropmap::inference {

/// Where the answer for `tile` goes: a block with its window and mask, or for a patch or a photo, its centre pixel.
inline Block answer_block(const Block& tile, int channels, Task task) {
  const bool is_patch = answers_once(task);
  Block block(is_patch ? centre_pixel(tile.window) : tile.window, channels);
  block.valid = is_patch ? std::vector<std::uint8_t>{1} : tile.valid;
  return block;
}

/// Cuts a runner's output, batch x channels x height x width, into such blocks. Invalid pixels keep whatever the
/// runner gave.
inline std::vector<Block> blocks_of(const float* output, int channels, std::span<const Block> tiles, Task task) {
  std::vector<Block> blocks;
  for (const Block& tile : tiles) {
    Block& block = blocks.emplace_back(answer_block(tile, channels, task));
    std::copy_n(output, block.values.size(), block.values.begin());
    output += block.values.size();
  }
  return blocks;
}

}  // namespace cropmap::inference
