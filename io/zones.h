#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/progress.h"
#include "core/source.h"
#include "core/table.h"

// Districts or parcels on a map's grid.
namespace cropmap::io {

/// One polygon in pixel coordinates. Its rings are closed, with the inside on their right as the raster is displayed.
struct ZonePart {
  /// Not empty.
  Window touched;
  std::vector<std::vector<Point>> rings;
};

struct Zone {
  /// For the columns of its Zones.
  TableRow attributes;
  /// Those that touch the map. They do not overlap.
  std::vector<ZonePart> parts{};
  /// Its whole area if it reaches beyond the map: in square metres, or else in pixels.
  std::optional<double> whole_area{};
  /// As a multipolygon in its own CRS, if that was asked for.
  std::vector<std::uint8_t> wkb{};
};

struct ZoneOptions {
  std::string path;
  std::string layer;
  /// Features with the same value in this field are one zone. If empty, each is one, known by its number.
  std::string key_field;
  std::string declared_field;
  /// Gives every zone its `whole_area`, for a map of which only parts are measured.
  bool all_whole_areas = false;
};

struct Zones {
  std::string crs;
  /// The key, then the declared crop if there is a field for it, and then perhaps the file's other fields.
  std::vector<Column> columns;
  std::vector<Zone> list;
  std::vector<std::filesystem::path> files;
};

/// Mends invalid polygons. `for_joining` keeps the shapes and all fields. Throws an InputError if no zone touches the
/// map.
Zones read_zones(const ZoneOptions& options, const SourceInfo& map, bool in_metres, bool for_joining,
                 Progress& progress);

}  // namespace cropmap::io
