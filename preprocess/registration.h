#pragma once

#include "core/placement.h"
#include "preprocess/matching.h"
#include "preprocess/shift_field.h"

namespace cropmap::preprocess {

/// Square patches of `size` from all over `image`, as they are stored, until they hold about `count` full ones.
/// Their other image is `finer`. Pixels on ground where `hidden`, which may be null, is valid are left out.
std::vector<Site> sample_sites(const PlacedImage& image, const PlacedImage& finer, const SourcePtr& hidden, int size,
                               int count);

/// How far the sites' image, which covers `extent`, lies from `finer`, in its own pixels. No value if too few sites
/// can be matched.
std::optional<ShiftField> coregister(const std::vector<Site>& sites, const Window& extent, const SourcePtr& finer);

/// How far from its place in `reference` the ground appears in `image`, in map units. They are compared on `grid`,
/// up to `radius` of its pixels apart. No value if the matches do not agree.
std::optional<ShiftField> register_to(const PlacedImage& reference, const PlacedImage& image, const Grid& grid,
                                      int radius);

}  // namespace cropmap::preprocess
