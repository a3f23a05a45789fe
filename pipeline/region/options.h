#pragma once

#include "io/zones.h"
#include "pipeline/analysis/polygons.h"

namespace cropmap::pipeline {

struct RegionOptions {
  enum class Preference : std::uint8_t { confidence, newest, oldest };
  enum class Alignment : std::uint8_t { keep_earlier, anew, none };

  /// WKT, or empty for that of most scenes.
  std::string crs{};
  std::optional<double> resolution{};
  std::string clip{};
  /// Its path is empty for none.
  io::ZoneOptions zones{};
  CleanupOptions cleanup{};
  Preference preference = Preference::confidence;
  Alignment alignment = Alignment::keep_earlier;
  /// A larger region is only cells and VRTs.
  double single_file_megapixels = 1500;
  std::vector<std::string> only{};
  std::vector<std::string> creation_options{};
};

}  // namespace cropmap::pipeline
