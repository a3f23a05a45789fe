#pragma once

#include "inference/cpu/extent.h"
#include "inference/operations.h"

// The passes that copy, or that touch too few values to need vectors. `extent` is that of `x`.
namespace cropmap::inference::cpu {

/// Copies `count` channels of each pixel, to a map that has `out_channels`.
void copy_channels(const float* x, Extent extent, std::size_t count, float* out, std::size_t out_channels);
/// Moves each pixel's groups of channels to the `side` x `side` pixels that they stand for.
void spread_pixels(const float* x, Extent extent, std::size_t side, float* out);

void merge_patches(const float* x, Extent extent, float* out);
void softmax_of_channels(const float* x, Extent extent, float* out);
void reconstruct(const float* x, Extent extent, float* out);
void silu(const float* x, Extent extent, float* out);
void splines(const float* x, Extent extent, float* out);
void strip_factors(const op::StripFactors& op, const float* x, float* out);

}  // namespace cropmap::inference::cpu
