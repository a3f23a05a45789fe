#pragma once

#include <string>
#include <vector>

#include "inference/graph.h"

namespace cropmap::inference {

/// A backbone's parameters have the names of its published weights, behind this prefix.
constexpr const char* kBackbonePrefix = "encoder.";

/// An ImageNet classifier without its last layer, cut where its maps have an 8th, a 16th and a 32nd of the input's
/// side.
struct Backbone {
  static constexpr int kDepths = 3;

  std::string name;
  /// The Hugging Face repository of timm's weights.
  std::string published_weights;
  /// From the depth before, or for depth 0 from the image, whose side is `side`.
  Value (*descend)(Graph& graph, Value x, int depth, int side) = nullptr;
  /// From the last depth to the one pixel that its own classifier reads.
  Value (*pool)(Graph& graph, Value x) = nullptr;
  /// The input's side must be a multiple of this.
  int size_multiple = 32;
  /// What its published weights are fine-tuned at, as a share of the rate of new layers.
  double rate_share = 0;
};

std::vector<Backbone> mobilenets();
std::vector<Backbone> resnets();
std::vector<Backbone> convnexts();
std::vector<Backbone> swins();

const std::vector<Backbone>& backbones();
/// Throws an InputError if there is none of that name.
const Backbone& find_backbone(const std::string& name);

Value mean_pool(Graph& graph, Value x);
/// The two layers that end a block of ConvNeXt or Swin, added to `residual`. `gain` may be empty.
Value perceptron(Graph& graph, Value x, Value residual, const std::string& block, const std::string& gain);

}  // namespace cropmap::inference
