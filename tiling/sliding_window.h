#pragma once

#include <functional>

#include "core/class_block.h"
#include "core/legend.h"
#include "core/predictor.h"
#include "core/source.h"
#include "tiling/tile_layout.h"

namespace cropmap::tiling {

/// The most probable class of each pixel of `window`, which lies within `probabilities`.
ClassBlock most_probable(const Block& probabilities, const Window& window, const Legend& legend);

/// Classifies every pixel of `source`. `consume` gets the finished windows in the layout's order, one at a time,
/// while the other workers read and predict. Returns the number of tiles that held a valid pixel.
/// A tile whose used part is not `wanted` comes out unobserved. That is asked from any thread.
std::size_t classify(const Source& source, const Predictor& predictor, const Legend& legend, const TileLayout& layout,
                     const std::function<void(const ClassBlock&)>& consume,
                     const std::function<bool(const Window&)>& wanted = nullptr);

}  // namespace cropmap::tiling
