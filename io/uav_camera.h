#pragma once

#include <string>
#include <vector>

#include "core/band.h"

namespace cropmap::io {

std::vector<std::string> uav_camera_names();

/// The bands, in order of wavelength, of a built-in camera or of a CSV with the columns band and wavelength.
std::vector<Band> uav_camera(const std::string& name_or_path);

}  // namespace cropmap::io
