#pragma once

#include <span>

#include "core/grid.h"
#include "core/runs.h"

namespace cropmap::postprocess {

/// The convex outline of a map's observed pixels, as its rows go by.
class ObservedOutline {
 public:
  void add(int row, const RunRow& runs);
  /// In pixel coordinates; none if nothing was observed.
  std::vector<Point> corners() const;

 private:
  std::vector<Point> row_ends_;
};

/// The part of `window` that a convex outline in the same pixels may reach.
Window part_reached(std::span<const Point> outline, const Window& window);

}  // namespace cropmap::postprocess
