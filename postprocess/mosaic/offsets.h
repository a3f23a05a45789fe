#pragma once

#include "postprocess/mosaic/placed_map.h"

namespace cropmap::postprocess {

struct OutlinedMap {
  PlacedMap map;
  /// Convex.
  std::vector<Point> outline;
};

/// How far from its place in `first` the ground appears in `second`, by the edges of their classes, up to `reach`
/// pixels of the grid that both are placed on. No value if their overlap does not tell.
std::optional<Point> measure_offset(const OutlinedMap& first, const OutlinedMap& second, int reach);

struct Tie {
  int first = 0;
  int second = 0;
  Point offset;
};

struct Standing {
  /// The shift that it was given before.
  std::optional<Point> earlier{};
  /// It is known to lie right.
  bool controlled = false;
};

/// The shift for each scene that best removes the offsets. Of scenes that are tied together, the controlled ones stay
/// where they are, or else the one that lies most like the rest. A scene keeps its earlier shift if that is within
/// `tolerance`, so that a new neighbour does not move the whole region.
std::vector<Point> adjust_shifts(const std::vector<Standing>& scenes, const std::vector<Tie>& ties, double tolerance);

}  // namespace cropmap::postprocess
