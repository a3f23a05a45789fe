#include "io/ground.h"

#include <array>
#include <cmath>
#include <memory>

#include "core/error.h"
#include "io/crs.h"
#include "io/gdal.h"

namespace cropmap::io {
namespace {

using Vector3 = std::array<double, 3>;

double length(const Vector3& vector) { return std::hypot(vector[0], vector[1], vector[2]); }

/// A pixel's two sides as vectors in space, in metres.
struct Sides {
  Vector3 across;
  Vector3 down;

  double area() const {
    return length({(across[1] * down[2]) - (across[2] * down[1]), (across[2] * down[0]) - (across[0] * down[2]),
                   (across[0] * down[1]) - (across[1] * down[0])});
  }
};

/// Works in Earth-centred coordinates, which have no seam at the antimeridian or the poles.
class Surveyor {
 public:
  explicit Surveyor(const Grid& grid) : transform_(grid.transform) {
    if (grid.crs.empty()) return;
    const OGRSpatialReference crs = spatial_reference(grid.crs);
    metres_per_unit_ = crs.GetLinearUnits();
    if (crs.IsProjected() == 0 && crs.IsGeographic() == 0) return;
    OGRSpatialReference geographic;
    geographic.CopyGeogCSFrom(&crs);
    geographic.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    to_geographic_.reset(OGRCreateCoordinateTransformation(&crs, &geographic));
    if (!to_geographic_) throw InputError("PROJ cannot use the CRS {}: {}", crs_name(grid.crs), gdal_message());
    radians_per_unit_ = geographic.GetAngularUnits();
    semi_major_ = crs.GetSemiMajor();
    eccentricity_squared_ = crs.GetSquaredEccentricity();
  }

  /// Not numbers where the pixel lies off the globe.
  Sides sides_at(Point pixel) const {
    const auto between = [&](Point from, Point to) {
      const Vector3 start = position(from);
      const Vector3 end = position(to);
      return Vector3{end[0] - start[0], end[1] - start[1], end[2] - start[2]};
    };
    return {between({pixel.x - 0.5, pixel.y}, {pixel.x + 0.5, pixel.y}),
            between({pixel.x, pixel.y - 0.5}, {pixel.x, pixel.y + 0.5})};
  }

 private:
  Vector3 position(Point pixel) const {
    Point place = transform_(pixel);
    if (!to_geographic_) return {place.x * metres_per_unit_, place.y * metres_per_unit_, 0};
    if (to_geographic_->Transform(1, &place.x, &place.y) == 0) return {NAN, NAN, NAN};
    const double longitude = place.x * radians_per_unit_;
    const double latitude = place.y * radians_per_unit_;
    if (std::abs(latitude) > 1.6) return {NAN, NAN, NAN};
    const double normal = semi_major_ / std::sqrt(1 - (eccentricity_squared_ * std::pow(std::sin(latitude), 2)));
    return {normal * std::cos(latitude) * std::cos(longitude), normal * std::cos(latitude) * std::sin(longitude),
            normal * (1 - eccentricity_squared_) * std::sin(latitude)};
  }

  Affine transform_;
  std::unique_ptr<OGRCoordinateTransformation> to_geographic_;
  double metres_per_unit_ = 1;
  double radians_per_unit_ = 1;
  double semi_major_ = 0;
  double eccentricity_squared_ = 0;
};

}  // namespace

std::optional<Point> ground_pixel_size(const Grid& grid) {
  if (!grid.georeferenced()) return std::nullopt;
  const Sides sides = Surveyor(grid).sides_at(centre_of(grid.window()));
  return Point{length(sides.across), length(sides.down)};
}

PixelAreas ground_areas(const Grid& grid) {
  if (grid.crs.empty()) return {};
  const Surveyor surveyor(grid);
  const double central_area = surveyor.sides_at(centre_of(grid.window())).area();
  constexpr double kSteps = PixelAreas::kNodes - 1;
  std::vector<double> nodes;
  for (int row = 0; row < PixelAreas::kNodes; ++row) {
    for (int column = 0; column < PixelAreas::kNodes; ++column) {
      const double area = surveyor.sides_at({grid.width * (column / kSteps), grid.height * (row / kSteps)}).area();
      // The corners of a world map may lie off the globe.
      nodes.push_back(std::isfinite(area) ? area : central_area);
    }
  }
  return {grid.width, grid.height, std::move(nodes)};
}

Grid grid_over(const Box& box, const std::string& crs, Point metres) {
  const Point centre = (box.low + box.high) * 0.5;
  const double probe = std::max(box.size().x, box.size().y) * 1e-3;
  const Point probed =
      ground_pixel_size({0, 0, {{centre.x, probe, 0, centre.y, 0, -probe}}, crs, {}}).value_or(Point{});
  Point units{metres.x * probe / probed.x, metres.y * probe / probed.y};
  // In a CRS such as UTM, users expect the round number, whatever the slight scale error.
  if (std::abs((units.x / metres.x) - 1) < 0.005 && std::abs((units.y / metres.y) - 1) < 0.005) units = metres;
  const Point origin{std::floor(box.low.x / units.x) * units.x, std::ceil(box.high.y / units.y) * units.y};
  const Point size{std::ceil((box.high.x - origin.x) / units.x), std::ceil((origin.y - box.low.y) / units.y)};
  if (!size.finite() || std::max(size.x, size.y) > 1e7) {
    throw InputError("The scene does not fit {} in pixels of {:g} m. Check --crs and --resolution.", crs_name(crs),
                     metres.x);
  }
  Grid grid{
      static_cast<int>(size.x), static_cast<int>(size.y), {{origin.x, units.x, 0, origin.y, 0, -units.y}}, crs, {}};
  grid.pixel_size = ground_pixel_size(grid);
  return grid;
}

}  // namespace cropmap::io
