#include "tiling/tile_layout.h"

#include "core/error.h"

namespace cropmap::tiling {

void TileLayout::check(int tile_size, int size_multiple) {
  if (tile_size <= 0 || tile_size > kLargestTile || tile_size % size_multiple != 0) {
    throw InputError("A tile of {} pixels does not fit this network. Give --tile a multiple of {} up to {}.", tile_size,
                     size_multiple, kLargestTile);
  }
}

TileLayout::TileLayout(int width, int height, int tile_size, int overlap, int size_multiple) : overlap_(overlap) {
  check(tile_size, size_multiple);
  if (overlap < 0 || overlap > tile_size / 2) {
    throw InputError("An overlap of {} pixels does not fit tiles of {}. Give --overlap a value from 0 to {}.", overlap,
                     tile_size, tile_size / 2);
  }
  const auto axis = [&](int length) {
    if (length <= tile_size) return Axis{length, round_up(length, size_multiple), 1};
    return Axis{length, tile_size, divide_up(length - overlap, tile_size - overlap)};
  };
  columns_ = axis(width);
  rows_ = axis(height);
}

Tile TileLayout::operator[](std::size_t index) const {
  struct Span {
    int input_start, start, used, finished;
  };
  const auto span = [&](const Axis& axis, std::size_t position) {
    const int start = static_cast<int>(position) * (axis.tile - overlap_);
    if (static_cast<int>(position) + 1 < axis.count) return Span{start, start, axis.tile, axis.tile - overlap_};
    return Span{std::max(0, axis.length - axis.tile), start, axis.length - start, axis.length - start};
  };
  const Span across = span(columns_, index % columns_.count);
  const Span down = span(rows_, index / columns_.count);
  return {.input = {across.input_start, down.input_start, columns_.tile, rows_.tile},
          .used = {across.start, down.start, across.used, down.used},
          .finished = {across.start, down.start, across.finished, down.finished}};
}

}  // namespace cropmap::tiling
