#pragma once

#include <string>

#include "core/legend.h"

// QML documents that make QGIS draw a map in its legend's colours, with the class names.
namespace cropmap::io {

std::string raster_style(const Legend& legend);
/// For polygons with a `class_value` attribute.
std::string field_style(const Legend& legend);

}  // namespace cropmap::io
