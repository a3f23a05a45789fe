#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "core/class_block.h"

namespace cropmap::tiling {

/// Turns finished tiles, which arrive row of tiles by row of tiles, into whole rows of pixels from the top down.
class RowAssembler {
 public:
  using Row = std::span<const std::uint8_t>;

  /// The tiles cover `frame`.
  RowAssembler(const Window& frame, std::function<void(Row classes, Row confidence)> consume)
      : left_(frame.x), width_(frame.width), consume_(std::move(consume)) {}

  void add(const ClassBlock& block);
  /// Hands on the rows that are still held.
  void finish() { release_rows(full_.window.height); }

 private:
  void release_rows(int count);

  int left_;
  int width_;
  std::function<void(Row, Row)> consume_;
  ClassBlock filling_;
  ClassBlock full_;
  int released_ = 0;
};

}  // namespace cropmap::tiling
