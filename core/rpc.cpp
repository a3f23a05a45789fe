#include "core/rpc.h"

#include <cmath>
#include <numeric>

namespace cropmap {

Point Rpc::project(Point place, double height) const {
  const double l = std::remainder(place.x - place_offset.x, 360) / place_scale.x;
  const double p = (place.y - place_offset.y) / place_scale.y;
  const double h = (height - height_offset) / height_scale;
  const Polynomial terms{1,         l,         p,         h,         l * p,     l * h,     p * h,
                         l * l,     p * p,     h * h,     p * l * h, l * l * l, l * p * p, l * h * h,
                         l * l * p, p * p * p, p * h * h, l * l * h, p * p * h, h * h * h};
  const auto sum = [&](const Polynomial& factors) {
    return std::transform_reduce(terms.begin(), terms.end(), factors.begin(), 0.0);
  };
  // The polynomials put 0 at the first pixel's centre.
  return {(sum(column_numerator) / sum(column_denominator) * pixel_scale.x) + pixel_offset.x + 0.5,
          (sum(row_numerator) / sum(row_denominator) * pixel_scale.y) + pixel_offset.y + 0.5};
}

Point Rpc::locate(Point pixel, double height) const {
  Point place = place_offset;
  for (int iteration = 0; iteration < 20; ++iteration) {
    const Affine tangent = tangent_at(place, place_scale.y * 1e-4, [&](Point near) { return project(near, height); });
    if (length(tangent(place) - pixel) < 1e-4) return place;
    place = tangent.inverse()(pixel);
  }
  return {NAN, NAN};
}

}  // namespace cropmap
