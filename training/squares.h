#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "core/block.h"
#include "core/grid.h"

// A lattice of squares on the ground, which scenes on different grids have in common.
namespace cropmap::training {

/// A row and a column.
using Square = std::pair<std::int64_t, std::int64_t>;
/// From a scene's pixels to columns and rows of squares. Not finite where there is no answer.
using ToSquares = std::function<Point(Point)>;

/// For the squares that `transform` leads from, in `crs`. That is empty if, and only if, the grid's is.
ToSquares to_squares(const Grid& grid, const std::string& crs, const Affine& transform);

Square square_at(Point place);
/// Those under the box around the pixel centres of `window`.
std::vector<Square> squares_under(const Window& window, const ToSquares& place);

/// Leaves valid only the pixels whose centres lie in `wanted` squares.
void keep_squares(Block& block, const ToSquares& place, const std::function<bool(Square)>& wanted);

}  // namespace cropmap::training
