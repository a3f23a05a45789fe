#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/progress.h"
#include "core/source.h"

namespace cropmap::training {

using ClassCounts = std::vector<std::int64_t>;

std::int64_t sum(const ClassCounts& counts);
void add_to(ClassCounts& total, const ClassCounts& counts);
/// `labels` holds class indices.
ClassCounts count_classes(const Block& labels, int classes);

struct LabelledScene {
  SourcePtr image;
  /// Class indices, valid only where the image is too.
  SourcePtr labels;
  /// If not null, it is learnt in place of the labels, where they are valid: a probability for each class.
  SourcePtr lessons{};
};

/// A square of a scene with the number of its labelled pixels in each class.
struct Cell {
  int scene = 0;
  Window window;
  ClassCounts counts{};
};

/// Scenes, and an index of where they have labels.
struct LabelledGround {
  /// No cell is larger, and each scene's lie on a lattice from its origin.
  static constexpr int kLargestCell = 256;

  std::vector<LabelledScene> scenes;
  int classes = 0;
  /// Those that hold a labelled pixel.
  std::vector<Cell> cells;
  int cell_size = kLargestCell;

  ClassCounts totals() const;
  /// Counts the cells anew, and drops those without a label.
  void recount(Progress& progress);
};

/// `labels` where `image`, or a mask of it, is valid.
SourcePtr on_valid_pixels(SourcePtr labels, SourcePtr image);

/// Counts the labels in `ground`'s cells, which are made smaller where labels are few. Throws an InputError if there is
/// none.
LabelledGround survey(LabelledGround ground, Progress& progress);
/// The same for all of one scene, whose labels may lie on invalid pixels.
LabelledGround survey(const SourcePtr& image, const SourcePtr& labels, int classes, Progress& progress);

/// The share of the image's valid pixels that have no label, from a sample of about `pixels`.
double unlabelled_share(const Source& image, const Source& labels, double pixels);

}  // namespace cropmap::training
