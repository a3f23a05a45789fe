#pragma once

#include "preprocess/atmosphere.h"

// What a scene's darkest ground says of its haze. An overview is top-of-atmosphere reflectance, without clouds.
namespace cropmap::preprocess {

struct AerosolEstimate {
  enum class Target : std::uint8_t { none, vegetation, water };

  /// With no target, a typical depth, or less if the darkest ground allows no more.
  double depth = 0;
  Target target = Target::none;
};

/// The overview's first bands are blue, green, red and near-infrared.
AerosolEstimate estimate_aerosol(const Block& overview, const Atmosphere& atmosphere);

/// For each of the first `bands`, the offset that brings its darkest ground to a reflectance of 1% (DOS1).
std::vector<Response> dark_object_subtraction(const Block& overview, int bands);

}  // namespace cropmap::preprocess
