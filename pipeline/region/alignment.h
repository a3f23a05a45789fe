#pragma once

#include "pipeline/region/edition.h"

namespace cropmap::pipeline {

/// Gives the scenes the shifts that line them up with each other, and returns the ties behind those. What `earlier`
/// measured is not measured again, and with `keep_shifts` its scenes move only if they must.
std::map<std::string, std::vector<Point>> align(std::vector<PlacedScene>& scenes, const Lattice& lattice,
                                                const Edition& earlier, bool keep_shifts, Progress& progress);

}  // namespace cropmap::pipeline
