#pragma once

#include <functional>
#include <memory>

#include "core/predictor.h"

namespace cropmap::tiling {

/// Averages the predictions for all eight flips and turns of each tile. `make` gives a predictor for a size of tile.
std::unique_ptr<Predictor> over_symmetries(const std::function<std::unique_ptr<Predictor>(const Window&)>& make,
                                           const Window& tile);

}  // namespace cropmap::tiling
