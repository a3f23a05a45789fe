#pragma once

#include "inference/networks/backbones/backbone.h"

namespace cropmap::inference {

/// What records the first convolution of a basic block, or something in its place. `block` is a name for that.
using FirstConvolution = Value (*)(Graph& graph, Value x, op::Convolution convolution, const std::string& block);

/// The 7 x 7 convolution of stride 2, without the max pool that follows it.
Value resnet_stem(Graph& graph, Value x);

/// Stage 1 to 4 of ResNet-18, with 64 to 512 channels. All but the first halve the size.
Value resnet18_stage(Graph& graph, Value x, int stage, FirstConvolution first = nullptr);
/// The same of ResNet-50, with 256 to 2048.
Value resnet50_stage(Graph& graph, Value x, int stage);

}  // namespace cropmap::inference
