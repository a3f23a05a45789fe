#pragma once

#include <vector>

#include "core/grid.h"

namespace cropmap::postprocess {

/// t-SNE, by van der Maaten and Hinton (2008): a place in the plane for each vector, near those that are like it. Time
/// and memory grow with the square of their number.
std::vector<Point> embed(const std::vector<std::vector<float>>& vectors);

}  // namespace cropmap::postprocess
