#include "preprocess/sun.h"

#include <cmath>

namespace cropmap::preprocess {

Point Direction::lean() const {
  return Point{std::sin(azimuth * kRadiansPerDegree), std::cos(azimuth * kRadiansPerDegree)} *
         std::tan(zenith * kRadiansPerDegree);
}

double Sun::reflectance_per_radiance(double esun) const {
  return std::numbers::pi * distance * distance / (esun * std::cos(direction.zenith * kRadiansPerDegree));
}

// The Astronomical Almanac's low-precision formulae.
Sun sun_at(std::chrono::sys_seconds time, Point place) {
  using namespace std::chrono_literals;
  const double days =
      std::chrono::duration<double, std::chrono::days::period>(time - std::chrono::sys_days(2000y / 1 / 1) - 12h)
          .count();
  const double anomaly = (357.528 + (0.9856003 * days)) * kRadiansPerDegree;
  const double longitude =
      (280.460 + (0.9856474 * days) + (1.915 * std::sin(anomaly)) + (0.020 * std::sin(2 * anomaly))) *
      kRadiansPerDegree;
  const double obliquity = (23.439 - (4e-7 * days)) * kRadiansPerDegree;
  const double ascension = std::atan2(std::cos(obliquity) * std::sin(longitude), std::cos(longitude));
  const double declination = std::asin(std::sin(obliquity) * std::sin(longitude));
  const double hour = ((280.46061837 + (360.98564736629 * days) + place.x) * kRadiansPerDegree) - ascension;
  const double latitude = place.y * kRadiansPerDegree;

  const double up =
      (std::sin(latitude) * std::sin(declination)) + (std::cos(latitude) * std::cos(declination) * std::cos(hour));
  const double north =
      (std::cos(latitude) * std::sin(declination)) - (std::sin(latitude) * std::cos(declination) * std::cos(hour));
  const double east = -std::cos(declination) * std::sin(hour);
  return {{std::acos(up) / kRadiansPerDegree, std::fmod((std::atan2(east, north) / kRadiansPerDegree) + 360, 360)},
          1.00014 - (0.01671 * std::cos(anomaly)) - (0.00014 * std::cos(2 * anomaly))};
}

}  // namespace cropmap::preprocess
