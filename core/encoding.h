#pragma once

#include <algorithm>
#include <cstdint>

#include "core/band.h"

namespace cropmap {

/// How an image's values are stored.
struct Encoding {
  enum class Type : std::uint8_t {
    /// Nodata is 0, so valid pixels are at least 1.
    uint16,
    /// Nodata is NaN.
    float32,
    /// For labels. Nodata is 255.
    byte,
  };
  /// A value is its stored number times `scale`, plus `offset`.
  struct Step {
    double scale = 1;
    double offset = 0;

    float encode(float value) const { return (value - static_cast<float>(offset)) * static_cast<float>(1 / scale); }
    float decode(float stored) const { return static_cast<float>((stored * scale) + offset); }
  };

  static int nearest_uint16(float number) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the number is positive, and this vectorises
    return static_cast<int>(std::min(std::max(number, 1.0F), 65535.0F) + 0.5F);
  }

  Type type = Type::uint16;
  double scale = 1;

  /// Indices run from -1 to 1, whatever the other bands hold.
  Step step_of(const Band& band) const {
    return type == Type::uint16 && is_index(band) ? Step{1e-4, -1.0001} : Step{scale, 0};
  }
};

}  // namespace cropmap
