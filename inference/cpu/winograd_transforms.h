#pragma once

#include <span>

#include "inference/cpu/extent.h"

// Winograd's F(4 x 4, 3 x 3) and F(2 x 2, 3 x 3), as in Lavin and Gray (2016). A patch of side x side outputs takes
// (side + 2)^2 products for each pair of channels, where a direct convolution takes 9 side^2.
namespace cropmap::inference::cpu {

struct Patches {
  struct Corner {
    std::size_t row;
    std::size_t column;
  };

  std::size_t side;
  /// Between a patch's pixels: the convolution's dilation.
  std::size_t spacing;
  /// Of the first output of each. Patches may reach beyond the map.
  std::span<const Corner> corners;

  std::size_t points() const { return (side + 2) * (side + 2); }
};

/// From `count` 3 x 3 filters to a plane of `count` for each point. The planes are `plane_stride` apart.
void transform_filters(const float* filters, std::size_t count, std::size_t side, float* out, std::size_t plane_stride);

/// Writes the channels of each point of each patch, with the points `point_stride` apart.
void transform_inputs(const float* x, Extent extent, const Patches& patches, float* out, std::size_t point_stride);

struct Finish {
  const float* bias;
  /// May be null, or the output itself.
  const float* residual;
  bool relu;
};

/// From the products of each point of each patch to the pixels of `out`.
void transform_outputs(const float* products, const Patches& patches, const Finish& finish, Extent extent, float* out);

}  // namespace cropmap::inference::cpu
