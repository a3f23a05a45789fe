#pragma once

#include "core/predictor.h"
#include "postprocess/objects/segmentation.h"

namespace cropmap::postprocess {

struct PatchVote {
  /// Of each class, for each of the finest objects.
  std::vector<std::vector<float>> probabilities;
  std::size_t patches = 0;
};

/// Classifies patches of `image` at the hearts of its objects, from the coarsest scale down. Where the three largest
/// parts of an object agree and are sure, the other parts take their answer unasked.
PatchVote vote_with_patches(const Block& image, const Objects& objects, const Predictor& classifier, int patch_size);

}  // namespace cropmap::postprocess
