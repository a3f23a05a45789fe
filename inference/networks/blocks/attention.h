#pragma once

#include <string>

#include "inference/graph.h"

namespace cropmap::inference {

/// Factors from 0 to 1, by a convolution and a sigmoid.
Value gate(Graph& graph, Value x, const std::string& name, int outputs, int kernel = 1);

/// Hou, Zhou and Feng (2021): scales each pixel by gates computed from the means of its row and of its column.
Value coordinate_attention(Graph& graph, Value x, const std::string& name, int reduction,
                           Activation activation = Activation::hardswish);

/// ECA, Wang et al. (2020): scales each channel by a gate computed from the means of the channels next to it.
Value channel_attention(Graph& graph, Value x, const std::string& name);

/// Guo et al. (2021): every pixel attends to 64 learnt slots, at a cost that is linear in the pixels.
Value external_attention(Graph& graph, Value x, const std::string& name);

/// MAF-RecNet's chain of coordinate, external, pyramid split and channel attention.
Value hybrid_attention(Graph& graph, Value x, const std::string& name);

/// Pan et al. (2022): local attention and a convolution that share their projections, on a quarter of the channels of
/// a square map, and added to it.
Value acmix(Graph& graph, Value x, const std::string& name, int side);

/// Lets through the parts of a skip connection that `guide`, of half its size, finds relevant.
Value gated_skip(Graph& graph, Value skip, Value guide, const std::string& name);

}  // namespace cropmap::inference
