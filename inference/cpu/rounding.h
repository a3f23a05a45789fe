#pragma once

#include <cstdint>
#include <span>

#include "inference/cpu/extent.h"

// From float32 to fewer bits, vectorised for the processor found at run time.
namespace cropmap::inference::cpu {

/// Rounds each channel times its factor to a byte, with the pixels `pixel_stride` apart in `out`. Returns how many
/// values did not fit.
std::size_t quantise(const float* x, Extent extent, const float* factors, std::uint8_t* out, std::size_t pixel_stride);

/// To the nearest float16, which is infinite beyond 65,504.
void round_to_half(std::span<float> values);

}  // namespace cropmap::inference::cpu
