#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/grid.h"

namespace cropmap {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, x, y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Window, x, y, width, height)
void to_json(nlohmann::json& record, const Grid& grid);
void from_json(const nlohmann::json& record, Grid& grid);

}  // namespace cropmap

// What a batch folder remembers. Records are CBOR, which keeps a path's bytes in any encoding.
namespace cropmap::pipeline {

using Record = nlohmann::json;

/// Null if the file is missing or damaged.
Record read_record(const std::filesystem::path& path);
void write_record(const std::filesystem::path& path, const Record& record);
/// Whole or not at all.
void replace_record(const std::filesystem::path& path, const Record& record);

/// A short digest that stands for all of `parts`.
std::string key_of(const Record& parts);

/// Since 1970.
double seconds_now();

/// What a scene's map was made from, each as a key.
struct SceneKeys {
  std::string input;
  std::string mask;
  std::string model;
  /// Everything else that decides the network's answer.
  std::string settings;
  /// What shapes the files that are made of that answer.
  std::string outputs;

  std::string answer() const { return key_of({input, mask, model, settings}); }
  bool operator==(const SceneKeys&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SceneKeys, input, mask, model, settings, outputs)

/// Lies beside a scene's map.
struct SceneRecord {
  /// Without secrets.
  std::string path;
  bool from_archive = false;
  /// Known to copies of the same file.
  std::string identity;
  /// YYYY-MM-DD, or empty.
  std::string date;
  /// In degrees.
  std::vector<Point> corners;
  SceneKeys keys;

  /// From PartOfBatch::Answer.
  Grid grid;
  std::vector<Point> outline;
  std::string tag;
  /// Differs whenever the rasters that a region is made of do.
  std::string stamp;
  double observed_ha = 0;
  double cloud_percent = 0;
  bool simulated = false;
  /// Placed by control points or a reference image.
  bool controlled = false;
  /// Of each file, in bytes.
  std::map<std::string, std::uintmax_t> sizes;
  /// Its share of the time of the scenes that ran side by side; 0 if it was resumed.
  double machine_seconds = 0;
  double finished_at = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SceneRecord, path, from_archive, identity, date, corners, keys, grid, outline, tag,
                                   stamp, observed_ha, cloud_percent, simulated, controlled, sizes, machine_seconds,
                                   finished_at)

}  // namespace cropmap::pipeline
