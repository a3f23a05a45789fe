#include "inference/windows.h"

namespace cropmap::inference {

constexpr int kWindow = op::WindowAttention::kWindow;
constexpr int kPixels = op::WindowAttention::kPixels;

Windows windows_of(const op::WindowAttention& attention) {
  constexpr float kApart = -100;
  const int side = attention.side;
  const int across = side / kWindow;
  Windows windows;
  windows.places.resize(1UL * side * side);
  windows.mask.shape = {1L * across * across, 1, kPixels, kPixels};
  for (int window = 0; window < across * across; ++window) {
    std::vector<int> pieces;
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      const int row = (window / across * kWindow) + (pixel / kWindow) + attention.shift;
      const int column = (window % across * kWindow) + (pixel % kWindow) + attention.shift;
      pieces.push_back((row / side * 2) + (column / side));
      const int number = (row % side * side) + (column % side);
      windows.places[number] = std::ssize(windows.pixels);
      windows.pixels.push_back(number);
    }
    for (const int query : pieces) {
      for (const int key : pieces) windows.mask.values.push_back(query == key ? 0 : kApart);
    }
  }
  for (int query = 0; query < kPixels; ++query) {
    for (int key = 0; key < kPixels; ++key) {
      const int down = (query / kWindow) - (key / kWindow) + kWindow - 1;
      const int right = (query % kWindow) - (key % kWindow) + kWindow - 1;
      windows.offsets.push_back((down * ((2 * kWindow) - 1)) + right);
    }
  }
  return windows;
}

Array position_biases(const Windows& windows, const Array& table) {
  const std::int64_t heads = table.shape[1];
  Array biases{{1, heads, kPixels, kPixels}, {}};
  for (std::int64_t head = 0; head < heads; ++head) {
    for (const std::int64_t row : windows.offsets) biases.values.push_back(table.values[(row * heads) + head]);
  }
  return biases;
}

}  // namespace cropmap::inference
