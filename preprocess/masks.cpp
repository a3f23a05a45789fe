#include "preprocess/masks.h"

#include <algorithm>
#include <functional>

namespace cropmap::preprocess {
namespace {

class MaskOnGrid final : public Source {
 public:
  MaskOnGrid(SourcePtr mask, const Grid& grid)
      : mask_(std::move(mask)), to_mask_(mask_->grid().transform.inverse().after(grid.transform)) {
    mutable_info().grid = grid;
  }

 private:
  Block read_inside(const Window& window) const override {
    Box box;
    for (const Point corner : lattice_over(window, 2)) box.add(to_mask_(corner));
    const Block cells = mask_->read(box.window());
    Block block(window, 0);
    if (!cells.any_valid()) return block;
    const auto& terms = to_mask_.terms;
    for (int row = window.y; row < window.bottom(); ++row) {
      const Point start = to_mask_({0.5, row + 0.5});
      std::uint8_t* marks = &block.valid[window.offset(window.x, row)];
      for (int i = 0; i < window.width; ++i) {
        const auto x = static_cast<std::size_t>(start.x + (terms[1] * (window.x + i)) - cells.window.x);
        const auto y = static_cast<std::size_t>(start.y + (terms[4] * (window.x + i)) - cells.window.y);
        marks[i] = cells.valid[(y * cells.window.width) + x];
      }
    }
    return block;
  }

  SourcePtr mask_;
  Affine to_mask_;
};

class Masked final : public Source {
 public:
  Masked(SourcePtr source, SourcePtr mask, bool hides)
      : Source(source->info()), source_(std::move(source)), mask_(std::move(mask)), hides_(hides) {
    std::ranges::copy(mask_->info().files, std::back_inserter(mutable_info().files));
  }

 private:
  Block read_inside(const Window& window) const override {
    Block mask = mask_->read(window);
    if (!hides_) {
      for (std::uint8_t& mark : mask.valid) mark ^= 1U;
    }
    if (mask.all_valid()) return {window, band_count()};
    Block block = source_->read(window);
    if (mask.any_valid()) hide(block, mask);
    return block;
  }

  SourcePtr source_;
  SourcePtr mask_;
  bool hides_;
};

}  // namespace

SourcePtr mask_on(SourcePtr mask, const Grid& grid) { return std::make_shared<MaskOnGrid>(std::move(mask), grid); }

void hide(Block& block, const Block& hidden) {
  std::ranges::transform(block.valid, hidden.valid, block.valid.begin(), std::greater{});
  block.clear_invalid();
}

SourcePtr without(SourcePtr source, SourcePtr mask) {
  return std::make_shared<Masked>(std::move(source), std::move(mask), true);
}

SourcePtr only_within(SourcePtr source, SourcePtr mask) {
  return std::make_shared<Masked>(std::move(source), std::move(mask), false);
}

}  // namespace cropmap::preprocess
