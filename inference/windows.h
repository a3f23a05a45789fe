#pragma once

#include <cstdint>
#include <vector>

#include "inference/operations.h"

namespace cropmap::inference {

/// How Swin's windows cut a map, for every runner.
struct Windows {
  /// The map's pixels, window by window; and for each of the map's, its place in that list.
  std::vector<std::int64_t> pixels;
  std::vector<std::int64_t> places;
  /// For each query and key of a window, their row in the table of biases.
  std::vector<std::int64_t> offsets;
  /// Windows x 1 x queries x keys: what keeps apart the pixels that the shift has brought from opposite edges.
  Array mask;
};

Windows windows_of(const op::WindowAttention& attention);

/// 1 x heads x queries x keys, from a trained table.
Array position_biases(const Windows& windows, const Array& table);

}  // namespace cropmap::inference
