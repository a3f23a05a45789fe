#include "pipeline/simulation/weather.h"

#include <algorithm>
#include <cmath>

#include "preprocess/warp.h"

namespace cropmap::pipeline {
namespace {

double smooth_step(double t) { return t * t * (3 - (2 * t)); }

/// Lumps of about 1 across, with smaller ones on them.
double billows(Chance chance, Point place) {
  double sum = 0;
  for (std::uint64_t octave = 0; octave < 3; ++octave, place = Point{place.x + place.y, place.y - place.x} * 1.6) {
    const Point corner{std::floor(place.x), std::floor(place.y)};
    const auto along = [&](double y) {
      return std::lerp(chance(corner.x, y, 20 + octave), chance(corner.x + 1, y, 20 + octave),
                       smooth_step(place.x - corner.x));
    };
    sum += std::lerp(along(corner.y), along(corner.y + 1), smooth_step(place.y - corner.y)) * std::pow(0.35, octave);
  }
  return sum;
}

}  // namespace

Weather::Weather(const Grid& grid, Chance chance, const preprocess::Conditions& conditions, double aerosol_depth,
                 double cloud_percent)
    : corrections_(preprocess::Atmosphere(conditions).correction(aerosol_depth)) {
  const double side = grid.width * grid.transform.terms[1];
  const double lump_metres = std::clamp(side / 4, 300.0, 1200.0);
  const Point shadow = (conditions.view.lean() - conditions.sun.lean()) * lump_metres;
  std::vector<double> samples;
  for (const Point pixel : lattice_over(grid.window(), 100))
    samples.push_back(billows(chance, grid.transform(pixel) * (1 / lump_metres)));
  std::ranges::sort(samples);
  const double level =
      cloud_percent > 0 ? samples[static_cast<std::size_t>((1 - (cloud_percent / 100)) * 9999)] : INFINITY;
  const auto opacity = [=](Point place) {
    constexpr double kEdge = 0.1;
    return static_cast<float>(
        smooth_step(std::clamp(0.3 + ((billows(chance, place * (1 / lump_metres)) - level) / kEdge), 0.0, 1.0)));
  };

  SourceInfo info;
  info.grid = grid.coarser(8);
  info.bands.resize(2);
  info.simulated = true;
  const auto paint = [=, transform = info.grid.transform](const Window& window) {
    Block block(window, 2);
    std::ranges::fill(block.valid, 1);
    for (int row = window.y; row < window.bottom() && cloud_percent > 0; ++row) {
      for (int column = window.x; column < window.right(); ++column) {
        const Point place = transform({column + 0.5, row + 0.5});
        block.plane(0)[window.offset(column, row)] = opacity(place);
        block.plane(1)[window.offset(column, row)] = opacity(place - shadow);
      }
    }
    return block;
  };
  cover_ = preprocess::resampled(make_source(info, paint), grid, preprocess::Kernel::linear);
}

SourcePtr Weather::seen_from_above(const SourcePtr& surface) const {
  return make_source(surface->info(), [surface, cover = cover_, corrections = corrections_](const Window& window) {
    Block block = surface->read(window);
    const Block clouds = cover->read(window);
    for (int band = 0; band < block.bands; ++band) {
      const std::span values = block.plane(band);
      for (std::size_t i = 0; i < values.size(); ++i) {
        constexpr double kCloud = 0.6;
        const double ground = corrections[band].inverse(values[i] * (1 - (0.75 * clouds.plane(1)[i])));
        values[i] = static_cast<float>(ground + ((kCloud - ground) * clouds.plane(0)[i]));
      }
    }
    return block;
  });
}

SourcePtr Weather::marks() const {
  SourceInfo info = cover_->info();
  info.bands = {{"cloud"}};
  return make_source(info, [cover = cover_](const Window& window) {
    const Block clouds = cover->read(window);
    Block block(window, 1);
    block.valid = clouds.valid;
    std::ranges::transform(clouds.plane(0), clouds.plane(1), block.values.begin(), [](float cloud, float shade) {
      if (cloud > 0.2F) return 1.0F;
      return shade > 0.2F ? 2.0F : 0.0F;
    });
    return block;
  });
}

}  // namespace cropmap::pipeline
