#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/labels.h"

namespace cropmap::io {

/// The fields of a sample that are read back. They are short enough for a shapefile.
constexpr const char* kReferenceField = "reference";
constexpr const char* kStratumField = "stratum";
constexpr const char* kMapIdField = "map_id";

struct LabelledPoint {
  /// In the map's pixel coordinates; not finite if it has no place there.
  Point pixel;
  /// These are empty where the file has nothing.
  std::string label;
  std::string stratum;
  std::string map_id;
};

struct Points {
  std::vector<LabelledPoint> list;
  std::vector<std::filesystem::path> files;
  /// Whether the labels come from the field "reference".
  bool are_references = false;
};

/// Whether `path` is a table, or a layer of points.
bool holds_points(const std::string& path, const LabelOptions& options);

/// From points in any CRS, or a table with the columns longitude and latitude, or x and y in the map's CRS. The label
/// is in the field "reference", or else found as for polygons.
Points read_points(const std::string& path, const SourceInfo& map, const LabelOptions& options, const Legend& legend,
                   Progress& progress);

}  // namespace cropmap::io
