#include "io/ground.h"

#include <cmath>
#include <numbers>

#include "io/crs.h"
#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

double area_of(const Grid& grid) {
  const PixelAreas areas = io::ground_areas(grid);
  double sum = 0;
  for (int row = 0; row < grid.height; ++row) sum += areas.of_run(row, 0, 7) + areas.of_run(row, 7, grid.width);
  return sum;
}

Grid grid_in(int epsg, Affine transform) { return {100, 100, transform, io::crs_from_epsg(epsg), {}}; }

constexpr double kRadius = 6378137;
constexpr double kDegree = std::numbers::pi / 180;

/// The closed form for the WGS 84 ellipsoid between two parallels.
double zone_area(double south, double north, double width) {
  const double e = std::sqrt(0.00669437999014);
  const auto primitive = [&](double latitude) {
    const double s = std::sin(latitude);
    return (s / (1 - (e * e * s * s))) + (std::atanh(e * s) / e);
  };
  return kRadius * kRadius * (1 - (e * e)) / 2 * width * (primitive(north) - primitive(south));
}

TEST(Ground, UtmAreasUndoTheScaleFactor) { EXPECT_NEAR(area_of(utm_grid(100, 100)), 1e6 / 0.9996 / 0.9996, 0.1); }

TEST(Ground, DegreesGiveTheEllipsoidsArea) {
  const double expected = zone_area(54 * kDegree, 55 * kDegree, kDegree);
  EXPECT_NEAR(area_of(grid_in(4326, {{9, 0.01, 0, 55, 0, -0.01}})) / expected, 1, 1e-6);
  EXPECT_NEAR(area_of(grid_in(4326, {{179.5, 0.01, 0, 54, 0, 0.01}})) / expected, 1, 1e-6);
}

TEST(Ground, WebMercatorIsNotTakenAtFaceValue) {
  const auto latitude = [](double y) { return std::atan(std::sinh(y / kRadius)); };
  EXPECT_NEAR(area_of(grid_in(3857, {{0, 100, 0, 7.5e6, 0, -100}})) /
                  zone_area(latitude(7.49e6), latitude(7.5e6), 1e4 / kRadius),
              1, 1e-6);
}

TEST(Ground, FeetBecomeMetres) {
  const Point size = io::ground_pixel_size(grid_in(2263, {{1e6, 10, 0, 2e5, 0, -10}})).value_or(Point{});
  EXPECT_NEAR(size.x, 3.048, 1e-3);
  EXPECT_NEAR(size.y, 3.048, 1e-3);
}

}  // namespace
}  // namespace cropmap::testing
