#pragma once

#include "core/placement.h"

namespace cropmap::preprocess {

/// The ground under an image, from an elevation model. Heights are in metres above the model's own datum.
struct Terrain {
  double mean_height = 0;
  /// Above the mean height. Voids, and ground beyond the model, are filled smoothly from their surroundings.
  Relief relief;
  /// The share of the image that lies on such filled ground.
  double filled_share = 0;
};

/// `image` is placed on flat ground with a base height of 0, and `likely_height` is where to look for it first.
/// `metres_per_unit` converts the model's values. No value if the model misses the image.
std::optional<Terrain> terrain_under(const PlacedImage& image, double likely_height, const PlacedImage& dem,
                                     double metres_per_unit);

}  // namespace cropmap::preprocess
