#pragma once

#include <span>
#include <string>
#include <vector>

#include "inference/model.h"

// A random forest and a support vector machine as plain tensors, which docs/model-file.md describes. OpenCV trains
// them, but its own files would go through a parser that trusts their indices.
namespace cropmap::inference {

constexpr const char* kForestName = "ob-rf";
constexpr const char* kSupportVectorsName = "ob-svm";

/// Throws an InputError that names `origin` unless the tensors fit each other and the contract.
void check_object_learner(const Model& model, const std::string& origin);

/// The probability of each class for one object, from all its features.
std::vector<float> classify_object(const Model& model, std::span<const float> features);

}  // namespace cropmap::inference
