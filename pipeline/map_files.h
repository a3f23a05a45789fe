#pragma once

#include <string>
#include <vector>

// The files of a map, whether of one scene or of a region.
namespace cropmap::pipeline {

constexpr const char* kClasses = "classes.tif";
constexpr const char* kClassStyle = "classes.qml";
constexpr const char* kConfidence = "confidence.tif";
constexpr const char* kFields = "fields.gpkg";
constexpr const char* kAreas = "areas.csv";
constexpr const char* kZoneTable = "zones.csv";
constexpr const char* kZoneShapes = "zones.gpkg";
constexpr const char* kPage = "report.html";
constexpr const char* kItem = "item.json";
/// The network's own classes, which a batch keeps for each scene.
constexpr const char* kUnsieved = "unsieved.tif";

/// Those that --only names, or all.
std::vector<std::string> files_for(const std::vector<std::string>& only, bool with_zones);

}  // namespace cropmap::pipeline
