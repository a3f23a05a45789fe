#include "inference/attention_blocks.h"

#include <algorithm>
#include <cstdlib>

#include "core/window.h"

namespace cropmap::inference {
namespace {

std::vector<std::int64_t> pixels_of(const Window& window, int side) {
  std::vector<std::int64_t> pixels;
  for (std::int64_t y = window.y; y < window.bottom(); ++y) {
    for (int x = window.x; x < window.right(); ++x) pixels.push_back((y * side) + x);
  }
  return pixels;
}

}  // namespace

AttentionBlocks attention_blocks(int side, int reach) {
  // Low enough to vanish in a softmax, and within the range of half precision.
  constexpr float kSilenced = -3e4F;
  int size = std::min(side, 8);
  while (side % size != 0) --size;
  const int span = std::min(side, size + (2 * reach));
  const auto start = [&](int position) { return std::clamp(position - reach, 0, side - span); };

  AttentionBlocks blocks;
  for (const Window& block : split({0, 0, side, side}, size)) {
    ++blocks.count;
    const std::vector<std::int64_t> keys = pixels_of({start(block.x), start(block.y), span, span}, side);
    blocks.keys.insert(blocks.keys.end(), keys.begin(), keys.end());
    for (const std::int64_t query : pixels_of(block, side)) {
      blocks.queries.push_back(query);
      for (const std::int64_t key : keys) {
        const auto distance =
            std::max(std::abs((key / side) - (query / side)), std::abs((key % side) - (query % side)));
        blocks.mask.values.push_back(distance <= reach ? 0 : kSilenced);
      }
    }
  }
  blocks.mask.shape = {blocks.count, std::int64_t{size} * size, std::int64_t{span} * span};
  blocks.places.resize(blocks.queries.size());
  for (std::int64_t place = 0; const std::int64_t pixel : blocks.queries) blocks.places[pixel] = place++;
  return blocks;
}

Array pixel_positions(int side) {
  const auto position = [&](int index) {
    return (2.0F * static_cast<float>(index) / static_cast<float>(std::max(1, side - 1))) - 1;
  };
  Array positions{{std::int64_t{side} * side, 2}, {}};
  for (int pixel = 0; pixel < side * side; ++pixel)
    positions.values.insert(positions.values.end(), {position(pixel % side), position(pixel / side)});
  return positions;
}

}  // namespace cropmap::inference
