#include "pipeline/simulation/gaofen.h"

#include <cmath>
#include <utility>

#include "io/calibration_table.h"
#include "io/crs.h"
#include "io/geoid.h"
#include "io/ground.h"
#include "pipeline/simulation/weather.h"
#include "preprocess/warp.h"

namespace cropmap::pipeline {
namespace {

using preprocess::Direction;
using preprocess::Kernel;
using preprocess::kRadiansPerDegree;

constexpr Point kCentre{116.8, 37.5};
constexpr Point kMetresPerDegree{88'430, 110'990};
constexpr double kMeanHeight = 200;
constexpr double kViewAzimuth = 282;

/// Above the ellipsoid.
double height_at(Point place, double relief) {
  const double east = (place.x - kCentre.x) * kMetresPerDegree.x;
  const double north = (place.y - kCentre.y) * kMetresPerDegree.y;
  return kMeanHeight + (relief * ((0.6 * std::sin((east / 400) + 1) * std::cos(north / 500)) +
                                  (0.4 * std::sin((east + north) / 900))));
}

Point in_degrees(Point metres, Point place) {
  const double narrowing = std::cos(place.y * kRadiansPerDegree) / std::cos(kCentre.y * kRadiansPerDegree);
  return {metres.x / (kMetresPerDegree.x * narrowing), metres.y / kMetresPerDegree.y};
}

/// A push-broom image whose rows run 12 degrees off east, slightly bowed.
Rpc rpc_for(Point size, double pixel_metres, Direction view, Point centre) {
  constexpr double kReachMetres = 15'000;
  Rpc rpc{size * 0.5,  Point{1, 1} * (kReachMetres / pixel_metres),
          centre,      in_degrees({kReachMetres, kReachMetres}, centre),
          kMeanHeight, 2000};
  const double cosine = std::cos(12 * kRadiansPerDegree);
  const double sine = std::sin(12 * kRadiansPerDegree);
  const Point drift = view.lean() * (-rpc.height_scale / kReachMetres);
  rpc.column_numerator = {0, cosine, -sine, (cosine * drift.x) - (sine * drift.y), 1e-3, 2e-3, 0, 3e-3};
  rpc.row_numerator = {0, -sine, -cosine, (-sine * drift.x) - (cosine * drift.y), 0, 0, 0, 4e-4, -1e-3};
  rpc.column_denominator = {1, 2e-3};
  rpc.row_denominator = {1, 0, 1e-3};
  return rpc;
}

Point ground_seen(const Rpc& rpc, Point pixel, double relief) {
  Point place = rpc.locate(pixel, kMeanHeight);
  double moved = 1;
  for (int round = 0; moved > 1e-8 && round < 30; ++round) {
    const Point next = rpc.locate(pixel, height_at(place, relief));
    moved = length(next - std::exchange(place, next));
  }
  return place;
}

Rpc pan_rpc(int width, int height, const GaofenSettings& settings) {
  return rpc_for({1.0 * width, 1.0 * height}, 0.81, {settings.view_zenith, kViewAzimuth},
                 settings.place.value_or(kCentre));
}

/// The ground that the product may see, with room for the shift and the optics.
Grid ground_grid(int width, int height, const GaofenSettings& settings) {
  const std::string crs = io::utm_crs_at(kCentre);
  const io::Reprojection to_degrees(crs, io::geographic_crs());
  const Rpc rpc = pan_rpc(width, height, settings);
  const auto margin = static_cast<int>(24 + (4 * (length(settings.shift) + (2 * settings.shift_swing))));
  Box box;
  for (const Point pixel : lattice_over(Window{0, 0, width, height}.grown(margin), 40)) {
    box.add(to_degrees.backward(ground_seen(rpc, pixel, settings.relief)));
  }
  return io::grid_over(box, crs, {0.8, 0.8});
}

Farmland farmland_under(int width, int height, Chance chance, bool bare, const GaofenSettings& settings) {
  const Grid ground = ground_grid(width, height, settings);
  constexpr Point kOrigin{480'000, 4'150'000};
  const Point corner = ground.transform.inverse()(kOrigin) * -1;
  return {ground, chance, bare, settings.place ? Point{std::round(corner.x), std::round(corner.y)} : Point{}};
}

std::uint64_t bits_at(Point place, Chance chance, int purpose) {
  return chance.bits(std::llround(1e6 * place.x), std::llround(1e6 * place.y), purpose);
}

std::string product_name(const GaofenSettings& settings) {
  const Point centre = settings.place.value_or(kCentre);
  const std::uint64_t serial = settings.place ? bits_at(centre, {}, 0) % 10'000'000'000 : 0;
  return std::format("GF2_PMS1_E{:.1f}_N{:.1f}_{:%Y%m%d}_L1A{:010}", centre.x, centre.y, settings.date, serial);
}

SourcePtr dem_under(const Grid& ground, double relief, Point centre) {
  const io::Reprojection to_degrees(ground.crs, io::geographic_crs());
  Box box;
  for (const Point pixel : lattice_over(ground.window().grown(500), 2))
    box.add(to_degrees.forward(ground.transform(pixel)));
  constexpr double kArcSecond = 1 / 3600.0;
  SourceInfo info;
  info.grid = {static_cast<int>(box.size().x / kArcSecond),
               static_cast<int>(box.size().y / kArcSecond),
               {{box.low.x, kArcSecond, 0, box.high.y, 0, -kArcSecond}},
               io::geographic_crs(),
               {}};
  info.bands = {{"height"}};
  info.simulated = true;
  return make_source(
      info, [transform = info.grid.transform, relief, geoid = io::geoid_near(centre)](const Window& window) {
        Block block(window, 1);
        std::ranges::fill(block.valid, 1);
        for (int row = window.y; row < window.bottom(); ++row) {
          for (int column = window.x; column < window.right(); ++column) {
            const Point place = transform({column + 0.5, row + 0.5});
            block.values[window.offset(column, row)] = static_cast<float>(height_at(place, relief) - geoid(place));
          }
        }
        return block;
      });
}

/// Ten bits with a little noise, from top-of-atmosphere reflectance.
SourcePtr as_counts(const SourcePtr& light, const Rpc& rpc, std::vector<double> counts_per_reflectance, Chance chance) {
  SourceInfo info;
  info.grid = {light->grid().width, light->grid().height, {}, {}, {}};
  info.rpc = rpc;
  info.bands.resize(light->band_count());
  info.simulated = true;
  return make_source(info, [light, factors = std::move(counts_per_reflectance), chance](const Window& window) {
    Block block = light->read(window);
    for (int band = 0; band < block.bands; ++band) {
      for (int row = window.y; row < window.bottom(); ++row) {
        for (int column = window.x; column < window.right(); ++column) {
          float& value = block.plane(band)[window.offset(column, row)];
          const double noise = 4 * (chance(column, row, (10 * block.bands) + band) - 0.5);
          value = static_cast<float>(std::clamp((value * factors[band]) + noise, 1.0, 1023.0));
        }
      }
    }
    return block;
  });
}

}  // namespace

SimulatedGaofen::SimulatedGaofen(int width, int height, Chance chance, bool bare, const GaofenSettings& settings)
    : product(product_name(settings)),
      acquisition{"GF2",       "PMS1", settings.date + std::chrono::minutes(190), std::nullopt, settings.view_zenith,
                  kViewAzimuth},
      farmland(farmland_under(width, height, chance, bare, settings)) {
  const Point centre = settings.place.value_or(kCentre);
  // Each scene has clouds and noise of its own.
  if (settings.place) chance = {bits_at(centre, chance, acquisition.day_of_year())};
  const auto as_delivered = [&](Rpc rpc) {
    rpc.place_offset = rpc.place_offset + in_degrees(settings.bias, centre);
    return rpc;
  };
  const Grid& ground = farmland.reflectance->grid();
  const preprocess::Sun sun = preprocess::sun_at(acquisition.time, centre);
  acquisition.stated_sun_zenith = sun.direction.zenith;
  dem = dem_under(ground, settings.relief, centre);
  const Weather weather(ground, chance,
                        {sun.direction,
                         {settings.view_zenith, kViewAzimuth},
                         kMeanHeight,
                         preprocess::profile_for(centre.y, acquisition.day_of_year())},
                        settings.aerosol_depth, settings.cloud_percent);
  cloud_marks = weather.marks();
  const SourcePtr light = weather.seen_from_above(farmland.reflectance);

  // The ground as it falls on a focal plane of panchromatic pixels. `to_own` leads from those to the RPC's.
  const Grid focal_plane{width, height, {}, {}, {}};
  const auto imaged = [&](const SourcePtr& source, const Rpc& rpc, const Displacement& to_own, Kernel kernel) {
    const auto sight = [=, to_degrees = io::Reprojection(ground.crs, io::geographic_crs()),
                        to_ground = ground.transform.inverse(), relief = settings.relief](Point pixel) {
      return Sight{to_ground(to_degrees.backward(ground_seen(rpc, to_own(pixel), relief)))};
    };
    return preprocess::warped({source, {sight, nullptr}}, focal_plane, kernel);
  };
  const Rpc of_pan = pan_rpc(width, height, settings);
  const SourcePtr broad = mixtures_of(light, {{"pan"}}, {{0.08F, 0.15F, 0.27F, 0.5F}});
  pan = as_counts(imaged(broad, of_pan, std::identity{}, Kernel::sensor), as_delivered(of_pan),
                  {1 / (0.1884 * sun.reflectance_per_radiance(1364.26))}, chance);

  // As in real products, the two do not nest, and look from slightly different angles.
  const Rpc of_colours =
      rpc_for({(width / 4.0) + 0.5, (height / 4.0) - 2.5}, 3.24, {settings.view_zenith, kViewAzimuth + 0.35}, centre);
  const auto shifted = [=](Point pixel) {
    const Point swing{std::sin(5 * pixel.y / height), std::cos(4 * (pixel.x + pixel.y) / (width + height))};
    return (pixel * 0.25) + settings.shift + (swing * settings.shift_swing);
  };
  Progress silent;
  const io::SatelliteCamera camera = io::look_up_camera(acquisition, 4, "", silent);
  std::vector<double> factors = camera.gains.value_or(io::Gains{}).gains;
  std::ranges::transform(factors, camera.esun, factors.begin(),
                         [&](double gain, double esun) { return 1 / (gain * sun.reflectance_per_radiance(esun)); });
  colours = as_counts(
      preprocess::resampled(imaged(light, of_colours, shifted, Kernel::cubic), focal_plane.coarser(4), Kernel::sensor),
      as_delivered(of_colours), factors, chance);
}

}  // namespace cropmap::pipeline
