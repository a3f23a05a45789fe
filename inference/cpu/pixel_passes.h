#pragma once

#include "inference/cpu/extent.h"
#include "inference/windows.h"

// The vectorised passes that sum over each pixel's channels. `extent` is that of `x`.
namespace cropmap::inference::cpu {

void layer_norm(const float* x, Extent extent, const float* scale, const float* shift, float epsilon, float* out);
void mean_times_max(const float* x, Extent extent, float* out);
/// `biases` are from `position_biases`.
void attend_in_windows(const float* x, Extent extent, const Windows& windows, const Array& biases, float* out);

}  // namespace cropmap::inference::cpu
