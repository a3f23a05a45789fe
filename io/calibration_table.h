#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/band.h"
#include "core/progress.h"
#include "io/gaofen_metadata.h"

namespace cropmap::io {

/// Radiance is gain x count + offset, in W / (m2 sr um).
struct Gains {
  std::vector<double> gains;
  std::vector<double> offsets;
  int year = 0;
  /// The table that they come from, as a message names it.
  std::string table;
};

/// What the tables say of one camera's multispectral bands. Whatever they leave out is empty.
struct SatelliteCamera {
  std::vector<Band> bands;
  /// The sun's irradiance in each band, in W / (m2 um).
  std::vector<double> esun;
  std::optional<double> highest_count;
  /// Of the finished product, in metres.
  std::optional<double> resolution;
  /// Those at which the gains hold, in the form of Acquisition::settings.
  std::string settings;
  /// Of the scene's year, or else of the nearest.
  std::optional<Gains> gains;
};

/// Rows of `user_table`, which may be empty for none, come before the built-in ones. The scene has `bands` bands.
SatelliteCamera look_up_camera(const Acquisition& acquisition, int bands, const std::string& user_table,
                               Progress& progress);

}  // namespace cropmap::io
