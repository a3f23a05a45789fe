#include "pipeline/scene/calibration.h"

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/panels.h"
#include "preprocess/dark_targets.h"

namespace cropmap::pipeline {
namespace {

using preprocess::Atmosphere;
using preprocess::Response;

/// The option, then a table's row for the year, then the XML, then a table's nearest year.
std::optional<io::Gains> choose_gains(const io::Acquisition& acquisition, const io::SatelliteCamera& camera,
                                      std::size_t bands, const RadiometryOptions& options, Progress& progress) {
  const int year = acquisition.year();
  if (!options.gains.empty()) {
    if (options.gains.size() != bands)
      throw InputError("--gains gives {} numbers, but the scene has {} multispectral bands.", options.gains.size(),
                       bands);
    return io::Gains{options.gains, std::vector<double>(bands), year, "--gains"};
  }
  if (camera.gains && camera.gains->year == year) return camera.gains;
  const bool in_xml = acquisition.gains.size() == bands && std::ranges::min(acquisition.gains) > 0;
  std::optional<io::Gains> gains =
      in_xml ? io::Gains{acquisition.gains, std::vector<double>(bands), year, "the XML"} : camera.gains;
  if (gains) {
    progress.warn(std::format(
        "No table has gains for {} {} in {}, so those of {} are used. Gains can change by 30% between years; "
        "give that year's with --gains or --calibration.",
        acquisition.satellite, acquisition.camera, year,
        in_xml ? "the XML, which may be an earlier year's," : std::to_string(gains->year)));
  }
  return gains;
}

void check_acquisition(const io::Acquisition& acquisition, const io::SatelliteCamera& camera, double sun_zenith,
                       Progress& progress) {
  const double stated = acquisition.stated_sun_zenith.value_or(sun_zenith);
  if (std::min(std::abs(stated - sun_zenith), std::abs(90 - stated - sun_zenith)) > 5) {
    progress.warn(std::format(
        "From its time and place the sun's zenith is {:.1f} degrees, which is used, but the XML says {:.1f}. "
        "Check that the XML belongs to the image.",
        sun_zenith, stated));
  }
  if (!camera.settings.empty() && !acquisition.settings.empty() && camera.settings != acquisition.settings) {
    progress.warn(
        std::format("The camera was set to {}, and its gains are known only for {}. Reflectance may be off; --gains "
                    "overrides them.",
                    acquisition.settings, camera.settings));
  }
}

}  // namespace

std::optional<Calibration> Calibration::of(const SceneInputs& inputs, const SceneGeometry& geometry,
                                           const RadiometryOptions& options, Report& report, Progress& progress) {
  const SourceInfo& image = inputs.colours.front()->info();
  const std::optional<GroundLevel>& ground = geometry.ground();
  if (!inputs.acquisition || !ground || !image.rpc) return std::nullopt;
  const io::Acquisition& acquisition = *inputs.acquisition;
  Calibration calibration;
  calibration.centre_ = image.rpc->locate(centre_of(image.grid.window()), ground->altitude());
  const preprocess::Sun sun = preprocess::sun_at(acquisition.time, calibration.centre_);
  const std::optional<io::Gains> gains =
      choose_gains(acquisition, inputs.camera, image.bands.size(), options, progress);
  const bool known = gains && !inputs.camera.esun.empty();
  if (!known || sun.direction.zenith > 85) {
    if (options.reflectance == ValueKind::dn) return std::nullopt;
    if (known)
      throw InputError("By the XML's time, the sun was down over {}. Check its CenterTime, or add --reflectance dn.",
                       image.name);
    throw InputError(
        "No table has the gains and solar irradiance of {} {}. Give them with --calibration, or add --reflectance dn.",
        acquisition.satellite, acquisition.camera);
  }
  check_acquisition(acquisition, inputs.camera, sun.direction.zenith, progress);

  std::vector<std::string> shown;
  for (std::size_t band = 0; band < image.bands.size(); ++band) {
    const double factor = sun.reflectance_per_radiance(inputs.camera.esun[band]);
    calibration.to_top_.push_back({gains->gains[band] * factor, gains->offsets[band] * factor});
    shown.push_back(std::format("{:g}", gains->gains[band]));
  }
  calibration.conditions_ = {sun.direction,
                             {acquisition.view_zenith, acquisition.view_azimuth},
                             std::clamp(ground->altitude(), 0.0, 5500.0),
                             preprocess::profile_for(calibration.centre_.y, acquisition.day_of_year())};
  calibration.has_table_ = acquisition.satellite == "GF2" && image.bands.size() == 4;
  progress.note(std::format("{} {} on {:%F}: gains {} for {}, from {}.", acquisition.satellite, acquisition.camera,
                            acquisition.time, listed(shown), gains->year, gains->table));
  report["calibration"] = {{"satellite", acquisition.satellite},
                           {"camera", acquisition.camera},
                           {"time", std::format("{:%FT%TZ}", acquisition.time)},
                           {"gains", gains->gains},
                           {"offsets", gains->offsets},
                           {"gains_year", gains->year},
                           {"gains_from", gains->table},
                           {"esun", inputs.camera.esun},
                           {"sun_zenith", sun.direction.zenith},
                           {"sun_azimuth", sun.direction.azimuth},
                           {"sun_distance_au", sun.distance},
                           {"view_zenith", acquisition.view_zenith},
                           {"view_azimuth", acquisition.view_azimuth}};
  return calibration;
}

std::vector<Response> Calibration::to_surface(const Block& overview, std::optional<double> aerosol_depth,
                                              std::vector<std::string>& steps, Report& report,
                                              Progress& progress) const {
  std::vector<Response> responses;
  if (!has_table_) {
    if (aerosol_depth) progress.warn("--aot has no effect, since only GF-2 has an atmosphere table.");
    responses = preprocess::dark_object_subtraction(overview, static_cast<int>(to_top_.size()));
    steps.emplace_back("dark-object subtraction");
    report["atmosphere"] = {{"method", "dark object"}, {"subtracted", Report::array()}};
    for (const Response& response : responses) report["atmosphere"]["subtracted"].push_back(-response.offset);
  } else {
    if (conditions_.sun.zenith > Atmosphere::kHighestSunZenith ||
        conditions_.view.zenith > Atmosphere::kHighestViewZenith) {
      throw InputError(
          "The sun stood {:.0f} and the satellite {:.0f} degrees from the zenith, and the atmosphere table ends at {} "
          "and {}. "
          "Add --reflectance toa.",
          conditions_.sun.zenith, conditions_.view.zenith, Atmosphere::kHighestSunZenith,
          Atmosphere::kHighestViewZenith);
    }
    const Atmosphere atmosphere(conditions_);
    std::string origin = "--aot";
    if (!aerosol_depth) {
      const preprocess::AerosolEstimate estimate = preprocess::estimate_aerosol(overview, atmosphere);
      aerosol_depth = estimate.depth;
      origin = std::array{"assumption", "dark vegetation", "water"}.at(static_cast<std::size_t>(estimate.target));
    }
    if (origin == "assumption") {
      progress.warn(std::format(
          "The scene has no dark vegetation or water to measure its haze by, so an aerosol depth of {:.2f} is "
          "assumed. Give --aot if it is known.",
          *aerosol_depth));
    } else {
      progress.note(std::format("Aerosol depth {:.2f}, from {}.", *aerosol_depth, origin));
    }
    responses = atmosphere.correction(*aerosol_depth);
    responses.resize(to_top_.size());
    steps.emplace_back("6S atmospheric correction");
    report["atmosphere"] = {{"method", "6S"},
                            {"aot", *aerosol_depth},
                            {"aot_from", origin},
                            {"profile", conditions_.profile},
                            {"altitude_m", conditions_.altitude}};
  }
  std::ranges::transform(responses, to_top_, responses.begin(), &Response::after);
  return responses;
}

std::vector<Response> calibrate_by_panels(const std::string& path, const Source& scene, Report& report,
                                          Progress& progress) {
  if (scene.info().kind == ValueKind::surface)
    throw InputError("{} is surface reflectance already. Leave out --panels.", scene.info().name);
  std::vector<Response> lines;
  for (const std::vector<Point>& panels : io::read_panels(path, scene, progress)) {
    const Band& band = scene.info().bands[lines.size()];
    const Response& line = lines.emplace_back(preprocess::empirical_line(panels));
    if (!std::isfinite(line.gain) || line.gain <= 0) {
      throw InputError(
          "In band {}, {}, the panels of {} do not read higher as their reflectance rises. Check which is which.",
          lines.size(), describe({band}), path);
    }
    double worst = 0;
    for (const Point panel : panels) worst = std::max(worst, std::abs(line(panel.x) - panel.y));
    if (worst > 0.03)
      progress.warn(std::format("In band {}, a panel of {} lies {:.2f} off the line through them all.", lines.size(),
                                path, worst));
    report["panels"].push_back({{"band", band.name},
                                {"gain", line.gain},
                                {"offset", line.offset},
                                {"panels", panels.size()},
                                {"largest_residual", worst}});
  }
  return lines;
}

}  // namespace cropmap::pipeline
