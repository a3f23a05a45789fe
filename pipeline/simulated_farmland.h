#pragma once

#include <cstdint>

#include "core/legend.h"
#include "core/source.h"

namespace cropmap::pipeline {

/// Made-up spring farmland at 0.8 m: fields, tracks, villages and ponds. The seed fixes it at any size.
struct SimulatedFarmland {
  SimulatedFarmland(int size, std::uint64_t seed);

  /// Blue, green, red and near-infrared surface reflectance.
  SourcePtr reflectance;
  SourcePtr panchromatic;
  /// The legend's values.
  SourcePtr labels;
  Legend legend;
};

}  // namespace cropmap::pipeline
