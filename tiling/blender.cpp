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

std::vector<float> fade_along(int start, int used, int finished, int overlap) {
  // A network's padding spoils the pixels nearest a tile's edge, so the outer eighth of an overlap counts for nothing.
  const auto fade_in = [overlap, margin = overlap / 8](int i) {
    const auto t = static_cast<float>(std::clamp((i + 0.5 - margin) / (overlap - (2 * margin)), 0.0, 1.0));
    return t * t * (3 - (2 * t));
  };
  std::vector<float> weights(used, 1);
  for (int i = 0; start > 0 && i < overlap; ++i) weights[i] = fade_in(i);
  for (int i = finished; i < used; ++i) weights[i] = 1 - fade_in(i - finished);
  return weights;
}

}  // namespace

Fade fade_of(const Tile& tile, int overlap) {
  const auto& [input, used, finished] = tile;
  return {fade_along(used.x, used.width, finished.width, overlap),
          fade_along(used.y, used.height, finished.height, overlap)};
}

Blender::Blender(const TileLayout& layout, int classes)
    : overlap_(layout.overlap()), below_({0, 0, layout.width(), overlap_}, classes) {}

Block Blender::weighted(const Tile& tile, const Block& prediction) const {
  const Window& used = tile.used;
  const auto [across, down] = fade_of(tile, overlap_);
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
