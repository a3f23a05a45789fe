#include "pipeline/scene/ground_level.h"

#include "core/error.h"
#include "io/geoid.h"
#include "io/ground.h"
#include "preprocess/terrain.h"

namespace cropmap::pipeline {
namespace {

/// How far the ground appears to move for each metre of height.
double parallax_of(const Rpc& rpc, Point pixel) {
  const Point low = rpc.locate(pixel, rpc.height_offset);
  const Point step = rpc.locate(pixel, rpc.height_offset + 100) - low;
  const Grid probe{0, 0, {{low.x, step.x, 0, low.y, step.y, 1e-5}}, io::geographic_crs(), {}};
  return io::ground_pixel_size(probe).value_or(Point{}).x / 100;
}

}  // namespace

Placement placement_in(const std::string& crs, const Grid& grid) {
  const io::Reprojection to_own(crs, grid.crs.empty() || crs.empty() ? crs : grid.crs);
  return {
      [to_own, to_pixels = grid.transform.inverse()](Point place) { return Sight{to_pixels(to_own.forward(place))}; },
      [to_own, transform = grid.transform](Point pixel, double /*rise*/) { return to_own.backward(transform(pixel)); }};
}

GroundLevel::GroundLevel(const SourcePtr& image, const std::string& crs, const GeometryOptions& options, Report& report,
                         Progress& progress)
    : to_degrees_(crs, io::geographic_crs()) {
  const Rpc rpc = image->info().rpc.value_or(Rpc{});
  const Point middle = centre_of(image->grid().window());
  const double parallax = parallax_of(rpc, middle);
  report["metres_off_per_100_m_of_height"] = 100 * parallax;
  if (!options.dem.empty()) {
    drape(image, rpc, crs, options, report, progress);
  } else if (options.height) {
    set_base(*options.height, options.above_ellipsoid.value_or(true), rpc.locate(middle, *options.height));
    report["terrain"] = "height";
  } else {
    set_base(rpc.height_offset, true, {});
    report["terrain"] = "rpc";
    progress.warn(std::format(
        "With no --dem or --height, the ground is taken to lie at the RPC's own height of {:.0f} m. Each 100 m that it "
        "differs puts the scene {:.1f} m off, and up to {:.0f} m within the RPC's range of heights.",
        rpc.height_offset, 100 * parallax, rpc.height_scale * parallax));
  }
  report["height_m"] = altitude_;
}

void GroundLevel::set_base(double height, bool above_ellipsoid, Point centre) {
  altitude_ = height;
  base_height_ = [height](Point) { return height; };
  if (!above_ellipsoid)
    base_height_ = [height, geoid = io::geoid_near(centre)](Point place) { return height + geoid(place); };
}

void GroundLevel::drape(const SourcePtr& image, const Rpc& rpc, const std::string& crs, const GeometryOptions& options,
                        Report& report, Progress& progress) {
  const SourcePtr dem = io::open_raster(options.dem, {}, progress);
  files_ = dem->info().files;
  if (dem->band_count() != 1 || dem->grid().crs.empty())
    throw InputError("--dem takes one band with a CRS, which {} is not.", options.dem);
  const io::VerticalAxis axis = io::vertical_axis(dem->grid().crs);
  const Point centre = rpc.locate(centre_of(image->grid().window()), rpc.height_offset);
  const auto terrain = preprocess::terrain_under({image, placement_of(rpc)}, rpc.height_offset,
                                                 {dem, placement_in(crs, dem->grid())}, axis.metres_per_unit);
  if (!terrain) {
    throw InputError(
        "The DEM {} misses the scene, which lies around longitude {:.3f}, latitude {:.3f}. Give --dem one that "
        "covers it, or give --height instead.",
        options.dem, centre.x, centre.y);
  }
  const bool above_ellipsoid = options.above_ellipsoid.value_or(axis.above_ellipsoid);
  set_base(terrain->mean_height, above_ellipsoid, centre);
  relief_ = terrain->relief;
  const double undulation = base_height_(centre) - altitude_;
  report.update({{"terrain", "dem"},
                 {"heights", above_ellipsoid ? "ellipsoid" : "geoid"},
                 {"geoid_m", undulation},
                 {"dem_filled_share", terrain->filled_share}});
  if (!axis.declared && !options.above_ellipsoid) {
    progress.note(
        std::format("{} does not say what its heights are measured from. They are taken as above sea level, as in "
                    "SRTM and Copernicus, which adds {:.1f} m. --heights ellipsoid says otherwise.",
                    options.dem, undulation));
  }
  if (terrain->filled_share > 0.02) {
    progress.warn(
        std::format("{:.0f}% of the scene lies on voids of {} or beyond it. Heights there are filled in from around.",
                    100 * terrain->filled_share, options.dem));
  }
}

Placement GroundLevel::placement_of(const Rpc& rpc) const {
  const auto sight = [rpc, to_degrees = to_degrees_, base_height = base_height_, flat = !relief_](Point map) {
    const Point place = to_degrees.forward(map);
    const double base = base_height(place);
    const Point level = rpc.project(place, base);
    if (flat) return Sight{level};
    constexpr double kStep = 300;
    const Point above = rpc.project(place, base + kStep) - level;
    const Point below = rpc.project(place, base - kStep) - level;
    return Sight{level, (above - below) * (0.5 / kStep), (above + below) * (0.5 / (kStep * kStep))};
  };
  const auto place = [rpc, to_degrees = to_degrees_, base_height = base_height_](Point pixel, double rise) {
    const Point rough = rpc.locate(pixel, base_height(rpc.place_offset) + rise);
    return to_degrees.backward(rpc.locate(pixel, base_height(rough) + rise));
  };
  return {sight, place, relief_};
}

}  // namespace cropmap::pipeline
