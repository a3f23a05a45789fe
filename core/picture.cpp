#include "core/picture.h"

namespace cropmap {

Block Picture::read(const Window& part) const {
  Block block(part, 3);
  std::ranges::fill(block.valid, 1);
  auto out = block.values.begin();
  for (int band = 0; band < block.bands; ++band) {
    for (int row = part.y; row < part.bottom(); ++row) {
      const std::uint8_t* line = &values[(3 * window().offset(part.x, row)) + band];
      for (int column = 0; column < part.width; ++column) *out++ = line[3L * column];
    }
  }
  return block;
}

}  // namespace cropmap
