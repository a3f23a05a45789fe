#include "core/grid.h"

#include <cmath>

#include "core/error.h"

namespace cropmap {

Point Affine::operator()(Point point) const {
  return {terms[0] + (terms[1] * point.x) + (terms[2] * point.y),
          terms[3] + (terms[4] * point.x) + (terms[5] * point.y)};
}

Affine Affine::inverse() const {
  const double scale = 1 / determinant();
  Affine inverted{{0, terms[5] * scale, -terms[2] * scale, 0, -terms[4] * scale, terms[1] * scale}};
  const Point origin = inverted({-terms[0], -terms[3]});
  inverted.terms[0] = origin.x;
  inverted.terms[3] = origin.y;
  return inverted;
}

Affine Affine::after(const Affine& first) const {
  const auto& other = first.terms;
  const Point origin = (*this)({other[0], other[3]});
  return {{origin.x, (terms[1] * other[1]) + (terms[2] * other[4]), (terms[1] * other[2]) + (terms[2] * other[5]),
           origin.y, (terms[4] * other[1]) + (terms[5] * other[4]), (terms[4] * other[2]) + (terms[5] * other[5])}};
}

std::optional<double> Grid::resolution() const {
  if (!pixel_size) return std::nullopt;
  return std::sqrt(pixel_size->x * pixel_size->y);
}

Grid Grid::with_pixel_size(Point size) const {
  if (!pixel_size) throw InputError("The scene has no georeferencing, so it has no resolution to change.");
  const Point step{size.x / pixel_size->x, size.y / pixel_size->y};
  const auto count = [&](double pixels) {
    constexpr double kLongestSide = 1e7;
    if (pixels > kLongestSide) throw InputError("A resolution of {} m makes a side of over 10 million pixels.", size.x);
    return std::max(1, static_cast<int>(std::lround(pixels)));
  };
  return {count(width / step.x), count(height / step.y), transform.after({{0, step.x, 0, 0, 0, step.y}}), crs, size};
}

}  // namespace cropmap
