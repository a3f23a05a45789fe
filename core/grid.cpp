#include "core/grid.h"

#include <cmath>

#include "core/error.h"

namespace cropmap {

void Box::add(Point point) {
  if (!point.finite()) return;
  low = {std::min(low.x, point.x), std::min(low.y, point.y)};
  high = {std::max(high.x, point.x), std::max(high.y, point.y)};
}

void Box::add(const Window& window) {
  if (window.empty()) return;
  add(Point{window.x + 0.5, window.y + 0.5});
  add(Point{window.right() - 0.5, window.bottom() - 0.5});
}

Window Box::window() const {
  if (empty()) return {};
  const auto pixel = [](double position) { return static_cast<int>(std::floor(std::clamp(position, -5e8, 5e8))); };
  return {pixel(low.x), pixel(low.y), pixel(high.x) - pixel(low.x) + 1, pixel(high.y) - pixel(low.y) + 1};
}

std::vector<Point> lattice_over(const Window& window, int count) {
  std::vector<Point> points;
  for (int row = 0; row < count; ++row) {
    for (int column = 0; column < count; ++column) {
      points.push_back(
          {window.x + (window.width * (column / (count - 1.0))), window.y + (window.height * (row / (count - 1.0)))});
    }
  }
  return points;
}

Affine tangent_at(Point point, double step, const std::function<Point(Point)>& map) {
  const Point image = map(point);
  const Point across = (map(point + Point{step, 0}) - image) * (1 / step);
  const Point down = (map(point + Point{0, step}) - image) * (1 / step);
  const Point origin = image - (across * point.x) - (down * point.y);
  return {{origin.x, across.x, down.x, origin.y, across.y, down.y}};
}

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

Grid Grid::coarser(int factor) const {
  const double step = factor;
  return {divide_up(width, factor), divide_up(height, factor), transform.after({{0, step, 0, 0, 0, step}}), crs,
          pixel_size ? std::optional(*pixel_size * step) : std::nullopt};
}

Grid Grid::part(const Window& window) const {
  return {window.width, window.height, transform.after({{1.0 * window.x, 1, 0, 1.0 * window.y, 0, 1}}), crs,
          pixel_size};
}

}  // namespace cropmap
