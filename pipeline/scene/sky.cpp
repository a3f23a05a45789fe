#include "pipeline/scene/sky.h"

#include <functional>

#include "core/error.h"
#include "core/held_source.h"
#include "io/region_file.h"
#include "preprocess/clouds.h"
#include "preprocess/masks.h"
#include "preprocess/planes.h"
#include "preprocess/warp.h"

namespace cropmap::pipeline {
namespace {

/// Cells of four multispectral pixels, or larger where that keeps the overview within a fixed size.
Grid overview_grid(const SourcePtr& colours, const SceneGeometry& geometry) {
  constexpr int kLongestSide = 2400;
  const Grid& own = geometry.own_grid();
  const auto factor =
      static_cast<int>(std::lround(3.9 * geometry.resolution_of(colours) / own.resolution().value_or(1)));
  return own.coarser(std::max({1, factor, divide_up(std::max(own.width, own.height), kLongestSide)}));
}

bool will_detect(const SceneInputs& inputs, bool calibrated, const CloudOptions& options, Progress& progress) {
  if (!options.detect.value_or(inputs.is_delivery && options.mask.empty())) return false;
  if (calibrated && inputs.colours.front()->band_count() >= 4) return true;
  const std::string& name = inputs.colours.front()->info().name;
  if (options.detect)
    throw InputError(
        "Clouds are detected only in a Gaofen delivery with its calibration, which {} is not. Give --mask.", name);
  progress.warn(std::format(
      "{} cannot be calibrated, so clouds are not detected and would be mapped as land. Give --mask.", name));
  return false;
}

preprocess::CloudSettings cloud_settings(const SceneInputs& inputs, const GroundLevel& ground,
                                         const Calibration& calibration, const Grid& grid) {
  // A cloud appears displaced away from the satellite, and its shadow falls away from the sun.
  const Point metres = calibration.conditions().view.lean() - calibration.conditions().sun.lean();
  constexpr double kDegreesPerMetre = 1 / 111'200.0;
  const Point centre = calibration.centre();
  const Point degrees =
      Point{metres.x / std::cos(centre.y * preprocess::kRadiansPerDegree), metres.y} * kDegreesPerMetre;
  const auto cell = [&](Point place) { return grid.transform.inverse()(ground.to_degrees().backward(place)); };
  const auto ceiling = [&](int band) {
    return calibration.to_top_of_atmosphere()[band](inputs.camera.highest_count.value_or(65535));
  };
  return {grid.resolution().value_or(1), cell(centre + degrees) - cell(centre), ceiling(0), ceiling(1)};
}

void add_to(Block& mask, const Block& more) {
  std::ranges::transform(mask.valid, more.valid, mask.valid.begin(), std::bit_or<std::uint8_t>{});
}

double percent_of(Block mask, const Block& ground) {
  mask.restrict_to(ground);
  return 100 * static_cast<double>(mask.valid_count()) / std::max(1.0, static_cast<double>(ground.valid_count()));
}

}  // namespace

Sky survey_sky(const SceneInputs& inputs, const SceneGeometry& geometry, const std::optional<Calibration>& calibration,
               const SceneOptions& options, Report& report, Progress& progress) {
  const CloudOptions& wanted = options.clouds;
  const bool detect = will_detect(inputs, calibration.has_value(), wanted, progress);
  const bool masked = detect || !wanted.mask.empty();
  if (wanted.most_percent && !masked) throw InputError("--max-cloud needs clouds to be detected, or a --mask of them.");
  const bool for_haze =
      calibration && options.radiometry.reflectance.value_or(ValueKind::surface) == ValueKind::surface;
  Sky sky;
  if (!masked && !for_haze) return sky;

  SourcePtr colours = inputs.colours.front();
  SourceInfo coarse;
  coarse.name = colours->info().name;
  coarse.grid = overview_grid(colours, geometry);
  const auto region = [&](const std::string& path) {
    Progress silent;
    return preprocess::read_whole(*io::open_region(path, coarse, silent).inside);
  };
  Block cloud(coarse.grid.window(), 0);
  if (!wanted.mask.empty()) add_to(cloud, region(wanted.mask));
  Block hidden = cloud;
  if (calibration || wanted.most_percent) {
    if (calibration) colours = preprocess::converted(colours, calibration->to_top_of_atmosphere(), ValueKind::toa);
    if (detect) colours = preprocess::with_roughness(colours, geometry.resolution_of(colours));
    sky.overview = preprocess::read_whole(*geometry.on_grid(colours, coarse.grid));
  }
  if (const auto& ground = geometry.ground(); detect && ground && calibration) {
    const preprocess::Clouds found =
        preprocess::detect_clouds(sky.overview, cloud_settings(inputs, *ground, *calibration, coarse.grid));
    add_to(cloud, found.cloud);
    add_to(hidden, found.cloud_or_shadow);
    if (found.cloud.any_valid()) sky.detected = held(coarse, found.cloud_or_shadow);
  }
  if (hidden.any_valid()) sky.hidden = held(coarse, hidden);
  if (!masked || sky.overview.bands == 0) return sky;

  Block ground(coarse.grid.window(), 0);
  add_to(ground, sky.overview);
  if (!options.clip.empty()) ground.restrict_to(region(options.clip));
  const double cloud_percent = percent_of(cloud, ground);
  const double hidden_percent = percent_of(hidden, ground);
  if (wanted.most_percent && cloud_percent > *wanted.most_percent) {
    throw TooCloudy("{} is {:.1f}% cloud, which is over the --max-cloud of {:g}%.", coarse.name, cloud_percent,
                    *wanted.most_percent);
  }
  if (detect && hidden_percent >= 100)
    throw TooCloudy("{} is all hidden by cloud, shadow or snow. To keep clouds, add --clouds keep.", coarse.name);
  report["clouds"] = {{"detected", detect}, {"cloud_percent", cloud_percent}, {"unobserved_percent", hidden_percent}};
  progress.note(std::format("Cloud or snow covers {:.1f}% of the scene, and {:.1f}% is left out as unobserved.",
                            cloud_percent, hidden_percent));
  preprocess::hide(sky.overview, hidden);
  return sky;
}

}  // namespace cropmap::pipeline
