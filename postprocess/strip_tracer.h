#pragma once

#include <span>
#include <vector>

#include "core/grid.h"
#include "core/pixel_areas.h"
#include "core/runs.h"
#include "postprocess/patch.h"

namespace cropmap::postprocess {

struct Simplification {
  /// How far a boundary may move.
  double tolerance = 0;
  /// In the same unit.
  Point pixel_size{1, 1};
};

/// A run of a strip's first or last row.
struct SeamRun {
  static constexpr int kNoPatch = -1;

  int end = 0;
  int patch = kNoPatch;
};

struct TracedStrip {
  int top = 0;
  int bottom = 0;
  /// Those that lie wholly within it.
  std::vector<Field> fields;
  /// Those that reach its first or last row. Their boundaries lack the sides along the seams.
  std::vector<Patch> patches;
  std::vector<SeamRun> first_row;
  std::vector<SeamRun> last_row;
};

/// Traces the rows from `top` on, with each shared boundary simplified once. Strips do not depend on each other.
TracedStrip trace_strip(int top, std::span<const RunRow> rows, const PixelAreas& areas,
                        const Simplification& simplification);

}  // namespace cropmap::postprocess
