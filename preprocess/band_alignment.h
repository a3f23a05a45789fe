#pragma once

#include <vector>

#include "preprocess/matching.h"

namespace cropmap::preprocess {

/// For each band of the sites' image, its shift from the other bands, as `match` gives it. It is zero unless it is
/// clear and a good part of a pixel, since shadows alone put bands a little apart.
std::vector<Point> band_shifts(const std::vector<Site>& sites);

}  // namespace cropmap::preprocess
