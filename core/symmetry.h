#pragma once

#include "core/block.h"

namespace cropmap {

/// One of the eight flips and turns of a rectangle. The bits of its number mirror the columns, mirror the rows, and
/// then swap the two.
struct Symmetry {
  static constexpr unsigned kCount = 8;

  unsigned number = 0;

  bool transposes() const { return (number & 4U) != 0; }
  /// Only the two quarter turns do not undo themselves.
  Symmetry inverse() const { return {number == 5 || number == 6 ? 11 - number : number}; }
  /// The window keeps its corner.
  Block applied_to(const Block& block) const;
};

}  // namespace cropmap
