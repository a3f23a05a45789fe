#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/rpc.h"

// The side files of a Gaofen Level 1A image.
namespace cropmap::io {

/// What the XML says. Angles are in degrees.
struct Acquisition {
  /// In capitals, such as "GF2" and "PMS1".
  std::string satellite;
  std::string camera;
  /// In UTC.
  std::chrono::sys_seconds time;
  /// Some files hold the elevation here, so it serves only as a check.
  std::optional<double> stated_sun_zenith;
  double view_zenith = 0;
  double view_azimuth = 0;
  /// Only newer files have them.
  std::vector<double> gains{};
  /// The gain modes and integration levels, separated by spaces.
  std::string settings{};

  int year() const;
  int day_of_year() const;
};

/// Messages call the file `name`.
Acquisition read_acquisition(const std::filesystem::path& path, const std::string& name);

std::string as_gaofen_xml(const Acquisition& acquisition, const Window& extent);
std::string as_rpb(const Rpc& rpc);

}  // namespace cropmap::io
