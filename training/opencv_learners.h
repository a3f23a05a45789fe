#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inference/weights.h"

// OpenCV's learners, with what they learn turned into the tensors of inference/object_learners.h.
namespace cropmap::training {

struct Sample {
  std::vector<float> features;
  int truth = 0;
};

struct Forest {
  inference::Weights weights;
  /// Of each feature: how much shuffling it costs on the samples that a tree has not seen. They add up to one.
  std::vector<double> importances;
};

/// Unless it is `for_mapping`, it is a small one that serves to rank the features.
Forest grow_forest(std::span<const Sample> samples, bool for_mapping, std::uint64_t seed);

/// With a Gaussian kernel on the most important features. Its width and the penalty are those that do best on some of
/// the samples, of which any first few must be a fair choice.
inference::Weights fit_support_vectors(std::span<const Sample> samples, const std::vector<double>& importances,
                                       int classes);

}  // namespace cropmap::training
