#pragma once

#include <cstdint>
#include <vector>

#include "core/block.h"

namespace cropmap {

/// One finished window of a map, row-major. Both planes hold kNoClass where the ground was not observed, and
/// the confidence alone does where it is clipped away.
struct ClassBlock {
  Window window;
  /// The legend's values.
  std::vector<std::uint8_t> classes;
  /// The winning probability, from 0 to 100.
  std::vector<std::uint8_t> confidence;
  /// Of every class, over at least the window. Empty unless a network has just given them.
  Block probabilities{};
};

}  // namespace cropmap
