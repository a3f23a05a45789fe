#pragma once

#include <string>
#include <vector>

#include "preprocess/radiometry.h"
#include "preprocess/sun.h"

namespace cropmap::preprocess {

struct Conditions {
  Direction sun;
  Direction view;
  /// Of the ground, in metres.
  double altitude = 0;
  /// One of 6S's standard atmospheres, as `profile_for` names them.
  std::string profile;
};

std::string profile_for(double latitude, int day_of_year);

/// The atmosphere over one scene in GF-2's blue, green, red, near-infrared and panchromatic bands, from a table made
/// with 6S.
class Atmosphere {
 public:
  static constexpr double kHighestDepth = 1.6;
  static constexpr double kHighestSunZenith = 75;
  static constexpr double kHighestViewZenith = 36;

  explicit Atmosphere(Conditions conditions) : conditions_(std::move(conditions)) {}

  /// From top-of-atmosphere to surface reflectance in each band, for an aerosol optical depth at 550 nm.
  std::vector<Response> correction(double depth) const;

 private:
  Conditions conditions_;
};

}  // namespace cropmap::preprocess
