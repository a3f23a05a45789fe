#pragma once

#include <string>
#include <vector>

#include "core/grid.h"

// How the outlines of scenes, in degrees, cover the ground.
namespace cropmap::io {

using Footprint = std::vector<Point>;

double hectares_of(const Footprint& footprint);

/// Whether each reaches the polygons in the file at `path`, or comes within about a kilometre. One that is empty does,
/// and so do all if the file is a raster or has no CRS.
std::vector<bool> reach_polygons(const std::vector<Footprint>& footprints, const std::string& path);

struct Gap {
  double hectares = 0;
  /// A place within it.
  Point inside;
};

/// The ground that none covers, largest first: within the polygons at `path`, or, if that is empty, between them.
std::vector<Gap> gaps_between(const std::vector<Footprint>& footprints, const std::string& path,
                              const std::string& layer);

}  // namespace cropmap::io
