#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/pixel_areas.h"

namespace cropmap::postprocess {

/// Neighbouring pixels of one class in one row, from column `begin` up to `end`.
struct Run {
  int begin = 0;
  int end = 0;
  std::uint8_t value = 0;
  std::int64_t confidence_sum = 0;
  double square_metres = 0;
};

/// The runs that make up a whole row, unobserved ones included. Tables and polygons both add up these, so they agree.
std::vector<Run> find_runs(int row, std::span<const std::uint8_t> classes, std::span<const std::uint8_t> confidence,
                           const PixelAreas& areas);

}  // namespace cropmap::postprocess
