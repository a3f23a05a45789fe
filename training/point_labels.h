#pragma once

#include "io/labels.h"
#include "io/points.h"

namespace cropmap::training {

/// Gives each point's label to the pixels around it that look like its own: to the image object that holds it, within
/// 24 pixels. `image` is normalised. Throws io::Elsewhere if no labelled point falls on it.
io::Labels grow_points(const io::Points& points, const std::string& path, const Source& image, Progress& progress);

}  // namespace cropmap::training
