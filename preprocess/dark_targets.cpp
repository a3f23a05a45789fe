#include "preprocess/dark_targets.h"

#include <cmath>

#include "preprocess/planes.h"

namespace cropmap::preprocess {
namespace {

enum BandIndex : std::uint8_t { kBlue, kGreen, kRed, kNir };

constexpr double kTypicalDepth = 0.2;

/// The depth at which the blue band's `apparent` reflectance is `surface` on the ground.
double depth_for(double apparent, double surface, const Atmosphere& atmosphere) {
  double low = 0;
  double high = Atmosphere::kHighestDepth;
  while (high - low > 0.002) {
    const double middle = (low + high) / 2;
    (atmosphere.correction(middle)[kBlue](apparent) > surface ? low : high) = middle;
  }
  return low;
}

}  // namespace

AerosolEstimate estimate_aerosol(const Block& overview, const Atmosphere& atmosphere) {
  const cv::Mat1b clear = mask_of(overview);
  const cv::Mat1f blue = plane_of(overview, kBlue);
  const cv::Mat1f red = plane_of(overview, kRed);
  const cv::Mat1f nir = plane_of(overview, kNir);
  if (cv::countNonZero(clear) == 0) return {kTypicalDepth};
  // Whatever the targets say, no ground is darker than black.
  const double highest = depth_for(quantile(blue, clear, 0.001), 0, atmosphere);

  struct Candidate {
    AerosolEstimate::Target target;
    cv::Mat1b ground;
    double blue;
  };
  const double least_pixels = std::max(12.0, 0.0005 * cv::countNonZero(clear));
  for (const auto& [target, ground, surface_blue] :
       {Candidate{AerosolEstimate::Target::vegetation, clear & (nir > 1.8 * red) & (nir > 0.18), 0.02},
        Candidate{AerosolEstimate::Target::water, clear & (nir < 0.9 * red), 0.035}}) {
    const double count = cv::countNonZero(ground);
    if (count < least_pixels) continue;
    const cv::Mat1b darkest = ground & (blue <= quantile(blue, ground, std::max(0.02, least_pixels / count)));
    const double depth = std::min(highest, depth_for(cv::mean(blue, darkest)[0], surface_blue, atmosphere));
    // Soil that is taken for a dark target would call for a deep haze, and still be red under it.
    if (atmosphere.correction(depth)[kRed](cv::mean(red, darkest)[0]) < 0.055) return {depth, target};
  }
  return {std::min(highest, kTypicalDepth)};
}

std::vector<Response> dark_object_subtraction(const Block& overview, int bands) {
  const cv::Mat1b clear = mask_of(overview);
  std::vector<Response> responses;
  double haze = INFINITY;
  for (int band = 0; band < bands; ++band) {
    const double darkest = quantile(plane_of(overview, band), clear, 0.0001);
    const double own = std::isnan(darkest) ? 0 : std::max(0.0, darkest - 0.01);
    // Haze fades from blue to near-infrared. A scene without water has no dark object there, and would lose too much.
    haze = band <= kNir ? std::min(own, 0.8 * haze) : std::min(own, -responses[kBlue].offset);
    responses.push_back({1, -haze});
  }
  return responses;
}

}  // namespace cropmap::preprocess
