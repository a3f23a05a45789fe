#pragma once

#include "core/source.h"

namespace cropmap::preprocess {

/// `source` on the grid `target`, which shares its CRS and the directions of its axes, by cubic convolution. When
/// pixels grow, the kernel widens with them, so nothing aliases. A pixel is valid if the one under its centre is, and
/// only valid pixels contribute, so there is no dark fringe.
SourcePtr resampled(SourcePtr source, const Grid& target);

}  // namespace cropmap::preprocess
