#include "tiling/blender.h"

#include <algorithm>

namespace cropmap::tiling {
namespace {

void add_within(const Window& part, const Block& from, Block& to) {
  const Window shared = part.intersection(from.window);
  for (int band = 0; band < to.bands; ++band) {
    for (int row = shared.y; row < shared.bottom(); ++row) {
      const float* source = &from.plane(band)[from.window.offset(shared.x, row)];
      float* target = &to.plane(band)[to.window.offset(shared.x, row)];
      for (int i = 0; i < shared.width; ++i) target[i] += source[i];
    }
  }
}

}  // namespace

Blender::Blender(const TileLayout& layout, int classes)
    : overlap_(layout.overlap()), fade_in_(overlap_), below_({0, 0, layout.width(), overlap_}, classes) {
  // A network's padding spoils the pixels nearest a tile's edge, so the outer eighth of an overlap counts for nothing.
  const int margin = overlap_ / 8;
  for (int i = 0; i < overlap_; ++i) {
    const auto t = static_cast<float>(std::clamp((i + 0.5 - margin) / (overlap_ - (2 * margin)), 0.0, 1.0));
    fade_in_[i] = t * t * (3 - (2 * t));
  }
}

std::vector<float> Blender::weights(int start, int used, int finished) const {
  std::vector<float> weights(used, 1);
  if (start > 0) std::ranges::copy(fade_in_, weights.begin());
  for (int i = finished; i < used; ++i) weights[i] = 1 - fade_in_[i - finished];
  return weights;
}

Block Blender::weighted(const Tile& tile, const Block& prediction) const {
  const Window& used = tile.used;
  const std::vector<float> across = weights(used.x, used.width, tile.finished.width);
  const std::vector<float> down = weights(used.y, used.height, tile.finished.height);
  Block block(used, prediction.bands);
  copy_overlap(prediction.valid.data(), prediction.window, block.valid.data(), used);
  for (int band = 0; band < block.bands; ++band) {
    for (int row = used.y; row < used.bottom(); ++row) {
      const float* source = &prediction.plane(band)[prediction.window.offset(used.x, row)];
      float* target = &block.plane(band)[used.offset(used.x, row)];
      const float row_weight = down[row - used.y];
      for (int i = 0; i < used.width; ++i) target[i] = source[i] * across[i] * row_weight;
    }
  }
  return block;
}

// What a skipped tile would have passed on lies under invalid pixels, so stale values there do no harm.
void Blender::complete(const Tile& tile, Block& weighted) {
  const Window& done = tile.finished;
  if (beside_.window.x == done.x && beside_.window.y == done.y) add_within(tile.used, beside_, weighted);
  if (done.y > 0) {
    below_.window.y = done.y;
    add_within(done, below_, weighted);
  }

  beside_ = Block({done.right(), done.y, tile.used.right() - done.right(), tile.used.height}, weighted.bands);
  beside_.paste(weighted);
  Block lower({done.x, done.bottom(), done.width, tile.used.bottom() - done.bottom()}, weighted.bands);
  lower.paste(weighted);
  below_.window.y = done.bottom();
  below_.paste(lower);
}

}  // namespace cropmap::tiling
