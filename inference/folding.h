#pragma once

#include <string>
#include <vector>

#include "inference/graph.h"

// Once training is over, norms and back-to-back linear maps are constants that fold into one set of weights.
namespace cropmap::inference {

/// A batch norm as a scale and a shift for each channel.
struct FoldedNorm {
  std::vector<float> scale;
  std::vector<float> shift;
};

struct FoldedConvolution {
  /// Outputs x inputs x kernel x kernel.
  Array kernel;
  std::vector<float> bias;
};

FoldedNorm fold_norm(const Weights& weights, const std::string& name);
FoldedConvolution fold(const Weights& weights, const op::Convolution& convolution);
/// As a 1 x 1 convolution whose outputs are the channels of four pixels: upper left, upper right, lower left and
/// lower right.
FoldedConvolution fold(const Weights& weights, const op::UpConvolution& convolution);

}  // namespace cropmap::inference
