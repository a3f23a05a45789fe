#pragma once

#include <functional>

#include "core/class_block.h"

namespace cropmap::tiling {

using ConsumeClasses = std::function<void(const ClassBlock&)>;

/// Turns a layout's tiles into finished windows by itself, as a GPU must if only bytes are to come back from it.
/// One thread calls it at a time.
class TileClassifier {
 public:
  TileClassifier() = default;
  TileClassifier(const TileClassifier&) = delete;
  TileClassifier& operator=(const TileClassifier&) = delete;
  virtual ~TileClassifier() = default;

  /// Takes the next tile's values, not yet normalised, or an empty block to leave it unobserved. `consume` gets
  /// whichever windows are finished by now, in order. With the layout's last tile, that is all of them.
  virtual void add(const Block& input, const ConsumeClasses& consume) = 0;
};

}  // namespace cropmap::tiling
