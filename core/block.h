#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/window.h"

namespace cropmap {

/// One window of a source: a row-major plane for each band, and one mask for all. Invalid pixels hold zero.
struct Block {
  Window window;
  int bands = 0;
  std::vector<float> values;
  /// 1 where the pixel is valid, else 0.
  std::vector<std::uint8_t> valid;

  Block() = default;
  /// A block with no valid pixel.
  Block(const Window& window, int bands)
      : window(window), bands(bands), values(window.area() * bands), valid(window.area()) {}

  std::span<float> plane(int band) { return {values.data() + (band * window.area()), window.area()}; }
  std::span<const float> plane(int band) const { return {values.data() + (band * window.area()), window.area()}; }

  bool any_valid() const;
  bool all_valid() const;
  std::size_t valid_count() const;
  /// Takes over the pixels that `other` shares with this block.
  void paste(const Block& other);
  /// A copy of `other_window`, invalid where that reaches beyond this block.
  Block part(const Window& other_window) const;
  /// Leaves valid only what is valid in `other` too, which has the same size. Values stay as they are.
  void restrict_to(const Block& other);
  /// Restores the zeros after values or mask have changed.
  void clear_invalid();
};

}  // namespace cropmap
