#pragma once

#include <cstddef>

namespace cropmap::inference::cpu {

/// The size of a feature map, which is stored pixel by pixel with its channels side by side.
struct Extent {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 0;

  std::size_t pixels() const { return height * width; }
  std::size_t row_size() const { return width * channels; }
  std::size_t size() const { return height * row_size(); }
};

}  // namespace cropmap::inference::cpu
