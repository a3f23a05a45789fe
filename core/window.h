#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace cropmap {

constexpr int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }
constexpr int round_up(int value, int multiple) { return divide_up(value, multiple) * multiple; }

/// A rectangle of pixels. It may reach beyond the grid that it refers to.
struct Window {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  int right() const { return x + width; }
  int bottom() const { return y + height; }
  bool empty() const { return width <= 0 || height <= 0; }
  std::size_t area() const { return static_cast<std::size_t>(width) * height; }

  /// Where the grid's pixel (column, row) lies in a row-major buffer of this window.
  std::size_t offset(int column, int row) const { return (static_cast<std::size_t>(row - y) * width) + (column - x); }

  Window intersection(const Window& other) const;
  Window moved(int right, int down) const { return {x + right, y + down, width, height}; }
  Window grown(int margin) const { return {x - margin, y - margin, width + (2 * margin), height + (2 * margin)}; }

  bool operator==(const Window&) const = default;
};

/// Where a side is even, the pixel just past its middle.
inline Window centre_pixel(const Window& window) {
  return {window.x + (window.width / 2), window.y + (window.height / 2), 1, 1};
}
/// The square whose `centre_pixel` is at column `x` and row `y`.
inline Window square_around(int x, int y, int side) { return {x - (side / 2), y - (side / 2), side, side}; }

/// The parts into which a lattice of `size` pixels, anchored at the grid's origin, cuts `window`; row by row.
std::vector<Window> split(const Window& window, int size);

/// Copies the pixels that two row-major buffers have in common.
template <typename T>
void copy_overlap(const T* from, const Window& from_window, T* to, const Window& to_window) {
  const Window shared = from_window.intersection(to_window);
  for (int row = shared.y; row < shared.bottom(); ++row) {
    std::copy_n(from + from_window.offset(shared.x, row), shared.width, to + to_window.offset(shared.x, row));
  }
}

}  // namespace cropmap
