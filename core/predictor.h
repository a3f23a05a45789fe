#pragma once

#include <span>
#include <vector>

#include "core/block.h"

namespace cropmap {

/// Turns tiles of normalised values into class probabilities, from any thread.
class Predictor {
 public:
  Predictor() = default;
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;
  virtual ~Predictor() = default;

  virtual int class_count() const = 0;
  /// How many tiles it is best to pass at once.
  virtual int batch_size() const { return 1; }
  /// Takes tiles of one size. Each result has its tile's window and mask, and a plane for each class. A classifier of
  /// patches answers only for their centre pixels.
  virtual std::vector<Block> predict(std::span<const Block> tiles) const = 0;
};

}  // namespace cropmap
