#pragma once

#include <functional>

#include "core/class_block.h"
#include "core/legend.h"
#include "core/predictor.h"
#include "core/region.h"
#include "tiling/tile_layout.h"

namespace cropmap::tiling {

/// The most probable class of each pixel of `window`, which lies within `probabilities`.
ClassBlock most_probable(const Block& probabilities, const Window& window, const Legend& legend);

/// Classifies every pixel of `source`. `consume` gets the finished windows in the layout's order, one at a time,
/// while the other workers read and predict. Returns the number of tiles that held a valid pixel.
/// Ground outside `wanted` comes out unobserved, but tiles that reach into it are seen whole, so no class changes.
std::size_t classify(const Source& source, const Predictor& predictor, const Legend& legend, const TileLayout& layout,
                     const std::function<void(const ClassBlock&)>& consume,
                     const std::optional<Region>& wanted = std::nullopt);

}  // namespace cropmap::tiling
