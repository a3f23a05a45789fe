#include "training/squares.h"

#include <cmath>

#include "io/crs.h"

namespace cropmap::training {

ToSquares to_squares(const Grid& grid, const std::string& crs, const Affine& transform) {
  if (grid.crs == crs) return grid.transform == transform ? Affine() : transform.inverse().after(grid.transform);
  return [own = grid.transform, change = io::Reprojection(grid.crs, crs), inverse = transform.inverse()](Point pixel) {
    return inverse(change.forward(own(pixel)));
  };
}

Square square_at(Point place) {
  constexpr double kFarthest = 1e15;
  const bool on_earth = std::abs(place.x) < kFarthest && std::abs(place.y) < kFarthest;
  if (!on_earth) return {INT64_MIN, INT64_MIN};
  return {static_cast<std::int64_t>(std::floor(place.y)), static_cast<std::int64_t>(std::floor(place.x))};
}

std::vector<Square> squares_under(const Window& window, const ToSquares& place) {
  Box box;
  for (const double y : {window.y + 0.5, window.bottom() - 0.5}) {
    for (const double x : {window.x + 0.5, window.right() - 0.5}) box.add(place({x, y}));
  }
  if (box.empty()) return {};
  const auto [top, left] = square_at(box.low);
  const auto [bottom, right] = square_at(box.high);
  std::vector<Square> squares;
  for (std::int64_t row = top; row <= bottom; ++row) {
    for (std::int64_t column = left; column <= right; ++column) squares.emplace_back(row, column);
  }
  return squares;
}

void keep_squares(Block& block, const ToSquares& place, const std::function<bool(Square)>& wanted) {
  if (!block.any_valid()) return;
  const Window& window = block.window;
  const Affine near = tangent_at(centre_of(window), 16, place);
  for (int y = window.y; y < window.bottom(); ++y) {
    const Point start = near({window.x + 0.5, y + 0.5});
    const auto square_of = [&](int column) {
      return square_at(start + (Point{near.terms[1], near.terms[4]} * column));
    };
    // A row meets each square in one run, whose end is found by halving.
    for (int begin = 0, end = 0; begin < window.width; begin = end) {
      const Square square = square_of(begin);
      end = window.width;
      for (int inside = square_of(end - 1) == square ? end - 1 : begin; inside + 1 < end;) {
        const int middle = (inside + end) / 2;
        (square_of(middle) == square ? inside : end) = middle;
      }
      if (!wanted(square)) std::fill_n(&block.valid[window.offset(window.x + begin, y)], end - begin, 0);
    }
  }
  block.clear_invalid();
}

}  // namespace cropmap::training
