#pragma once

#include <cstdint>
#include <vector>

#include "core/block.h"

namespace cropmap {

/// Red, green and blue from 0 to 255, pixel by pixel.
struct Picture {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> values{};

  Picture() = default;
  Picture(int width, int height) : width(width), height(height), values(3UL * width * height) {}

  Window window() const { return {0, 0, width, height}; }
  /// `part` lies within the picture.
  Block read(const Window& part) const;
};

}  // namespace cropmap
