#pragma once

#include <filesystem>

#include "inference/contract.h"
#include "inference/networks/registry.h"
#include "inference/onnx/onnx_file.h"
#include "inference/precision.h"

namespace cropmap::inference {

struct Model {
  Contract contract;
  Weights weights;
  PrecisionRecord precision{};
  /// If this has a value, ONNX Runtime runs that file, and there are no weights, network or graph.
  std::optional<OnnxFile> onnx{};

  /// The sides of a tile must be multiples of this.
  int size_multiple() const;
  std::size_t parameter_count() const;
  const Network& network() const { return find_network(contract.network, contract.revision); }
  /// The Hugging Face repository of its backbone's ImageNet weights; empty if it has no backbone.
  std::string published_weights() const;
  /// Not for a learner on objects.
  Graph graph() const;
  /// What is added to each class's score before the softmax.
  std::vector<float>& class_offsets() { return weights.at("head.bias").values; }
};

/// Reads data only, and checks all of it. Throws an InputError that says what is wrong with the file.
Model load_model(const std::filesystem::path& path);
void save_model(const Model& model, const std::filesystem::path& path);

}  // namespace cropmap::inference
