#include "core/symmetry.h"

namespace cropmap {

Block Symmetry::applied_to(const Block& block) const {
  const auto [x, y, width, height] = block.window;
  int column_step = (number & 1U) != 0 ? -1 : 1;
  int row_step = (number & 2U) != 0 ? -width : width;
  const int start = (column_step < 0 ? width - 1 : 0) + (row_step < 0 ? width * (height - 1) : 0);
  if (transposes()) std::swap(column_step, row_step);
  Block turned(transposes() ? Window{x, y, height, width} : block.window, block.bands);
  const auto turn = [=, size = turned.window](const auto* from, auto* to) {
    for (int row = 0; row < size.height; ++row) {
      for (int column = 0; column < size.width; ++column)
        *to++ = from[start + (row * row_step) + (column * column_step)];
    }
  };
  for (int band = 0; band < block.bands; ++band) turn(block.plane(band).data(), turned.plane(band).data());
  turn(block.valid.data(), turned.valid.data());
  return turned;
}

}  // namespace cropmap
