#pragma once

#include <cstddef>
#include <cstdint>

#include "core/block.h"
#include "core/grid.h"

// The inner loops of the resampler.
namespace cropmap::preprocess {

enum class Kernel : std::uint8_t {
  /// Keys' cubic convolution with a = -0.5, which reproduces quadratics.
  cubic,
  /// Bilinear, and never widened: for heights.
  linear,
  /// What a sensor with the target's pixels would see: a Gaussian that passes 0.3 at the Nyquist frequency.
  sensor,
};

/// A run of target pixels, and where their centres lie in the source.
struct Samples {
  static constexpr int kLongest = 64;

  int count = 0;
  /// Positions count from this source pixel, so that they are small and the same in any window.
  int anchor_x = 0;
  int anchor_y = 0;
  alignas(64) std::array<float, kLongest> x{};
  alignas(64) std::array<float, kLongest> y{};
};

struct Filter {
  Kernel kernel = Kernel::cubic;
  /// How many times wider than usual the kernel is, along each of the source's axes.
  Point stretch{1, 1};

  bool narrow() const { return kernel != Kernel::sensor && stretch.x == 1 && stretch.y == 1; }
  /// How many source pixels may be read on each side of a position, with a weight or not.
  int reach() const { return narrow() ? 3 : static_cast<int>(2 * std::max(stretch.x, stretch.y)) + 10; }
};

/// Writes a run of `samples.count` values for each band, `band_stride` apart. Every position, those past the count
/// too, must lie `filter.reach()` inside the source's window.
void interpolate(const Block& source, const Samples& samples, const Filter& filter, float* out,
                 std::size_t band_stride);

}  // namespace cropmap::preprocess
