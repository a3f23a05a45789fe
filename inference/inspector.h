#pragma once

#include <functional>
#include <vector>

#include "core/block.h"

namespace cropmap::inference {

/// What a classifier has seen in a photo.
struct Insight {
  /// What its head reads.
  std::vector<float> features;
  /// Grad-CAM, by Selvaraju et al. (2017): how much each pixel of its last map speaks for the class, from 0 to 1.
  Block heat;
};

/// Takes a normalised photo and the index of a class, from any thread.
using Inspector = std::function<Insight(const Block&, int)>;

}  // namespace cropmap::inference
