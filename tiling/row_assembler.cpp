#include "tiling/row_assembler.h"

namespace cropmap::tiling {

void RowAssembler::add(const ClassBlock& block) {
  if (block.window.x == left_) {
    filling_.window = {left_, block.window.y, width_, block.window.height};
    filling_.classes.resize(filling_.window.area());
    filling_.confidence.resize(filling_.window.area());
  }
  copy_overlap(block.classes.data(), block.window, filling_.classes.data(), filling_.window);
  copy_overlap(block.confidence.data(), block.window, filling_.confidence.data(), filling_.window);

  // The full strip goes out a few rows with each tile of the next. All at once, it would stall the workers.
  release_rows(static_cast<int>(std::int64_t{full_.window.height} * (block.window.right() - left_) / width_));
  if (block.window.right() == left_ + width_) {
    std::swap(filling_, full_);
    released_ = 0;
  }
}

void RowAssembler::release_rows(int count) {
  for (; released_ < count; ++released_) {
    const std::size_t start = static_cast<std::size_t>(released_) * width_;
    consume_(Row(full_.classes).subspan(start, width_), Row(full_.confidence).subspan(start, width_));
  }
}

}  // namespace cropmap::tiling
