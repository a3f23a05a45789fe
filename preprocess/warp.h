#pragma once

#include "core/placement.h"
#include "preprocess/interpolation.h"

// The one resampler. When pixels grow, the kernel widens with them, so nothing aliases. A pixel is valid if the one
// under its centre is, and only valid pixels contribute, so there is no dark fringe.
namespace cropmap::preprocess {

/// `target` is in the map coordinates of the image's placement.
SourcePtr warped(const PlacedImage& image, const Grid& target, Kernel kernel = Kernel::cubic);

/// For a target in the source's own CRS.
SourcePtr resampled(const SourcePtr& source, const Grid& target, Kernel kernel = Kernel::cubic);

/// `window` of another image's pixels as `source` shows it, where `to_source` leads from those pixels to its own.
Block seen_through(const SourcePtr& source, const Affine& to_source, const Window& window, Kernel kernel);

}  // namespace cropmap::preprocess
