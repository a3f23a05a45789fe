#pragma once

#include <cstdint>
#include <vector>

#include "inference/weights.h"

namespace cropmap::inference {

/// Local attention as products of small matrices, for the runners that have no kernel for it. A square map is cut
/// into blocks of queries, and each block gathers the keys around it: at most five copies of them, not 49.
struct AttentionBlocks {
  std::int64_t count = 0;
  /// Pixel numbers, block after block.
  std::vector<std::int64_t> queries;
  std::vector<std::int64_t> keys;
  /// For each pixel, where it is among `queries`.
  std::vector<std::int64_t> places;
  /// Blocks x queries x keys. Added to the scores, it silences the keys that are out of reach.
  Array mask;
};

AttentionBlocks attention_blocks(int side, int reach);

/// Pixels x 2: x and y, from -1 to 1 across the map.
Array pixel_positions(int side);

}  // namespace cropmap::inference
