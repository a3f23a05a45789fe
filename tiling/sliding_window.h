#pragma once

#include <functional>

#include "core/legend.h"
#include "core/predictor.h"
#include "core/source.h"
#include "tiling/tile_classifier.h"
#include "tiling/tile_layout.h"

namespace cropmap::tiling {

using Wanted = std::function<bool(const Window&)>;

/// Classifies every pixel of `source`. `consume` gets the finished windows in the layout's order, one at a time,
/// while the other workers read and predict. Returns the number of tiles that held a valid pixel.
/// A tile whose used part is not `wanted` comes out unobserved. That is asked from any thread.
std::size_t classify(const Source& source, const Predictor& predictor, const Legend& legend, const TileLayout& layout,
                     const ConsumeClasses& consume, const Wanted& wanted = nullptr);
/// The same, with the workers only reading. The blocks have no probabilities.
std::size_t classify(const Source& source, TileClassifier& classifier, const TileLayout& layout,
                     const ConsumeClasses& consume, const Wanted& wanted = nullptr);

}  // namespace cropmap::tiling
