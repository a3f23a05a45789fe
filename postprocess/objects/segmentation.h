#pragma once

#include <span>
#include <vector>

#include "core/block.h"

// Image objects by region merging. Two neighbours merge while the squared error that this adds, averaged over the
// bands, is below a scale: Ward's criterion.
namespace cropmap::postprocess {

/// A block's valid pixels, cut into objects that nest from scale to scale.
struct Objects {
  /// The finest object of each pixel, or -1.
  std::vector<int> of_pixel;
  int count = 0;
  /// For each coarser scale and each finest object: the first of the finest objects that it is joined with.
  std::vector<std::vector<int>> groups;
};

/// `scales` rise. No object crosses from one value of `parcels` to another, if they are given.
Objects segment(const Block& image, std::span<const double> scales, const Block* parcels = nullptr);

/// Three scales at which the objects of typical `images` have a mean size of 1, 4 and 16 times `pixels`.
std::vector<double> scales_for(std::span<const Block> images, double pixels);

}  // namespace cropmap::postprocess
