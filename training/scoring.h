#pragma once

#include "inference/device.h"
#include "inference/model.h"
#include "postprocess/accuracy.h"
#include "training/region_split.h"

namespace cropmap::training {

/// One input to a model, and the pixels that its answer is used for.
struct Question {
  int scene = 0;
  Window input;
  Window scored;
};

/// Tiles as `map` would cut them, of about `pixels` in all. They are evenly spread over those with labels, and include
/// the best tile of each class, however rare that is.
std::vector<Question> sample_tiles(const LabelledGround& ground, const inference::Model& model, std::size_t pixels);

/// What a model said of some labelled pixels.
struct Answers {
  /// Pixel after pixel, for each class.
  std::vector<float> probabilities;
  std::vector<int> truths;
};

struct Validation {
  postprocess::ConfusionMatrix scores;
  /// The pixels mapped as each class, labelled or not.
  ClassCounts areas;
  /// An even sample of those that were scored.
  Answers answers{};
};

/// Scores a model, through the runner that maps with it, on a fixed sample of tiles, or of patches if it takes those,
/// or on every photo.
Validation validate(const inference::Model& model, const inference::Device& device, inference::Precision precision,
                    const LabelledGround& ground);

inference::PrecisionCost cost_of(const Validation& lower, const Validation& exact);

/// Calibrates int8 on the training ground, and measures it and half precision against `exact` on the other.
void record_precisions(inference::Model& model, const inference::Device& device, const Split& split,
                       const Validation& exact);

}  // namespace cropmap::training
