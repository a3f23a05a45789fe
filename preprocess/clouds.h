#pragma once

#include "core/source.h"

namespace cropmap::preprocess {

/// `source` with one more band: 1 at the foot of a crisp edge in its second band, and 0 where that is smooth. Roofs
/// and greenhouses have such edges, and clouds do not.
SourcePtr with_roughness(SourcePtr source, double pixel_metres);

struct CloudSettings {
  double cell_metres = 0;
  /// How many cells from a cloud its shadow falls, for each metre of its height.
  Point shadow_per_metre;
  /// The reflectances at which the sensor saturates, which in a high sun are well below a cloud's.
  double blue_ceiling = 0;
  double green_ceiling = 0;
};

/// Masks on the overview's window.
struct Clouds {
  /// Snow too, which four bands cannot tell from cloud.
  Block cloud;
  /// With a margin.
  Block cloud_or_shadow;
};

/// `overview` is a coarse map of top-of-atmosphere reflectance. Its first bands are blue, green, red and
/// near-infrared, and its last is the roughness.
Clouds detect_clouds(const Block& overview, const CloudSettings& settings);

}  // namespace cropmap::preprocess
