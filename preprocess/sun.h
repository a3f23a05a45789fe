#pragma once

#include <chrono>
#include <numbers>

#include "core/grid.h"

namespace cropmap::preprocess {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

/// A direction into the sky, in degrees. The azimuth runs clockwise from north.
struct Direction {
  double zenith = 0;
  double azimuth = 0;

  /// How far east and north it leads for each metre up.
  Point lean() const;
};

struct Sun {
  Direction direction;
  /// In astronomical units.
  double distance = 1;

  /// The top-of-atmosphere reflectance of a radiance of 1, in a band where the sun's irradiance is `esun`.
  double reflectance_per_radiance(double esun) const;
};

/// Good to about 0.02 degrees. `place` is longitude and latitude.
Sun sun_at(std::chrono::sys_seconds time, Point place);

}  // namespace cropmap::preprocess
