#pragma once

#include <cstddef>

namespace cropmap::inference::cpu {

/// The size of a feature map, which is stored pixel by pixel with its channels side by side.
struct Extent {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 0;
  /// Maps of this size that follow each other. Only convolutions take more than one.
  std::size_t count = 1;

  std::size_t pixels() const { return count * height * width; }
  std::size_t row_size() const { return width * channels; }
  std::size_t size() const { return pixels() * channels; }
  Extent single() const { return {height, width, channels}; }
};

}  // namespace cropmap::inference::cpu
