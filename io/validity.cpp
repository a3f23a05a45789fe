#include "io/validity.h"

#include <algorithm>

#include "io/polygons.h"

namespace cropmap::io {
namespace {

/// Whether a short ring certainly never meets itself. Asking GEOS takes longer than measuring the parcel does.
bool is_plainly_simple(const OGRLinearRing& ring) {
  constexpr int kMostPoints = 128;
  const int count = ring.getNumPoints();
  if (count < 4 || count > kMostPoints || ring.get_IsClosed() == 0) return false;
  std::array<OGRRawPoint, kMostPoints> points;
  ring.getPoints(points.data());
  const auto apart = [&](int one, int next) {
    const OGRRawPoint from = points[one];
    const OGRRawPoint to = points[one + 1];
    const auto turn = [&](OGRRawPoint point) {
      return ((to.x - from.x) * (point.y - from.y)) - ((to.y - from.y) * (point.x - from.x));
    };
    const auto before = [&](double OGRRawPoint::* axis) {
      return std::max(from.*axis, to.*axis) < std::min(points[next].*axis, points[next + 1].*axis);
    };
    return before(&OGRRawPoint::x) || before(&OGRRawPoint::y) || turn(points[next]) * turn(points[next + 1]) > 0;
  };
  for (int side = 0; side < count - 1; ++side) {
    for (int other = side + 2; other < count - (side == 0 ? 2 : 1); ++other) {
      if (!apart(side, other) && !apart(other, side)) return false;
    }
  }
  return ring.get_Area() > 0;
}

}  // namespace

bool mend(std::unique_ptr<OGRMultiPolygon>& shape) {
  const OGRPolygon& first = *shape->getGeometryRef(0);
  const bool one_ring = shape->getNumGeometries() == 1 && first.getNumInteriorRings() == 0;
  if ((one_ring && is_plainly_simple(*first.getExteriorRing())) || shape->IsValid() != 0) return false;
  shape->closeRings();
  // The default method would leave out the ground where two parts overlap.
  const std::unique_ptr<OGRGeometry> mended(shape->MakeValid(creation_options({"METHOD=STRUCTURE"})));
  shape = polygons_of(mended.get());
  return true;
}

}  // namespace cropmap::io
