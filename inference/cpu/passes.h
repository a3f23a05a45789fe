#pragma once

#include "inference/cpu/extent.h"

// The passes over memory that lie between convolutions, vectorised for the processor found at run time.
namespace cropmap::inference::cpu {

// `extent` is that of `x`. In these four, `out` may be `x`.
void scale_channels(const float* x, Extent extent, const float* factors, float* out);
void scale_pixels(const float* x, Extent extent, const float* factors, float* out);
void scale_strips(const float* x, Extent extent, const float* row_factors, const float* column_factors, float* out);
void double_softmax(const float* x, Extent extent, float epsilon, float* out);

/// Writes the means of the rows and then of the columns.
void pool_strips(const float* x, Extent extent, float* out);
void mean(const float* x, Extent extent, float* out);
/// 3 x 3, of stride 2.
void max_pool(const float* x, Extent extent, float* out);
/// Bilinear, to twice the size. `addend` may be null, or `out`.
void upsample(const float* x, Extent extent, const float* addend, float* out);

/// The means of ReLU(x filtered depthwise), for `count` channels from the one that `x` points at. `filters` has the
/// channels side by side for each of kernel x kernel taps. The filtered map is never stored.
void filtered_means(const float* x, Extent extent, std::size_t count, const float* filters, std::size_t kernel,
                    float* out);

/// Turns a plane for each channel into a feature map.
void interleave(const float* planes, Extent extent, float* out);
/// And back, for the first `count` channels.
void separate(const float* x, Extent extent, std::size_t count, float* planes);
/// Turns a plane of scores for each class into probabilities.
void softmax_of_planes(float* planes, Extent extent);
/// Makes each pixel's values add up to one.
void scale_planes_to_one(float* planes, Extent extent);

}  // namespace cropmap::inference::cpu
