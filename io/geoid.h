#pragma once

#include <functional>

#include "core/grid.h"

namespace cropmap::io {

/// The height of the EGM96 geoid above the WGS 84 ellipsoid, in metres, at any longitude and latitude within a few
/// degrees of `centre`.
std::function<double(Point)> geoid_near(Point centre);

}  // namespace cropmap::io
