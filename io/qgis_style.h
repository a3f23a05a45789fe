#pragma once

#include <string>

#include "core/legend.h"

// QML documents that make QGIS draw a layer in its legend's colours, with the class names.
namespace cropmap::io {

/// Fit for XML and HTML, as content or as an attribute in double quotes.
std::string markup_text(const std::string& text);

std::string raster_style(const Legend& legend);
/// For polygons whose `attribute` is a class value. Those of no class are outlined and called `rest`, unless it is
/// empty.
std::string polygon_style(const Legend& legend, const std::string& attribute, const std::string& rest);
/// For points whose field "class" is a class name. The form shows the file in the field "picture".
std::string photo_style(const Legend& legend);
/// For points whose `attribute` is to be filled in from a list of the class names. The form leaves out the `hidden`
/// fields, so that what the map says sways nobody.
std::string sample_style(const Legend& legend, const std::string& attribute, const std::vector<std::string>& hidden);

}  // namespace cropmap::io
