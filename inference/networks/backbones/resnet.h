#pragma once

#include "inference/graph.h"

namespace cropmap::inference {

/// A backbone's parameters have the names of its published weights, behind this prefix.
constexpr const char* kBackbonePrefix = "encoder.";

/// Stage 1 to 4 of ResNet-18, with 64 to 512 channels. All but the first halve the size.
Value resnet18_stage(Graph& graph, Value x, int stage);

}  // namespace cropmap::inference
