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

/// ACmix's weights, with the shares of the two paths multiplied in.
struct FoldedMix {
  /// Pixels x the width of a head: what is taken from each key.
  Array key_offsets;
  /// Channels x shifts x 3 x 3.
  Array filters;
  float attention_share = 0;
};

FoldedMix fold(const Weights& weights, const op::AttentionMix& mix);
FoldedNorm fold_norm(const Weights& weights, const std::string& name);
FoldedConvolution fold(const Weights& weights, const op::Convolution& convolution);
/// As a 1 x 1 convolution whose outputs are the channels of four pixels: upper left, upper right, lower left and
/// lower right.
FoldedConvolution fold(const Weights& weights, const op::UpConvolution& convolution);

}  // namespace cropmap::inference
