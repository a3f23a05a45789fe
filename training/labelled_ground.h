#pragma once

#include <cstdint>
#include <vector>

#include "core/progress.h"
#include "core/source.h"

namespace cropmap::training {

using ClassCounts = std::vector<std::int64_t>;

/// A square of a scene with the number of its valid pixels in each class.
struct Cell {
  Window window;
  ClassCounts counts;
};

/// An image, its class indices, and an index of where there are any.
struct LabelledGround {
  SourcePtr image;
  SourcePtr labels;
  int classes = 0;
  /// Cells lie on a lattice of this spacing.
  int cell_size = 0;
  /// Those that hold a labelled pixel.
  std::vector<Cell> cells;

  ClassCounts totals() const;
};

/// Counts the labels within `bounds`, in cells that are small where labels are few. Throws an InputError if no label
/// lies on a valid pixel.
LabelledGround survey(SourcePtr image, SourcePtr labels, const Window& bounds, int classes, Progress& progress);

/// The share of the image's valid pixels that have no label, from a sample.
double unlabelled_share(const Source& image, const Source& labels);

}  // namespace cropmap::training
