#pragma once

#include "core/table.h"
#include "pipeline/region/cells.h"

namespace cropmap::pipeline {

/// What a region tells of one scene.
struct SceneNote {
  std::string id;
  std::string date;
  std::string status;
  std::string reason;
  /// In degrees, if they are known.
  std::vector<Point> corners;
  /// Null unless it is to be in the map.
  const SceneRecord* record = nullptr;
};

/// A row for each note, with the number and the shift of those that are `placed`.
Table scene_table(const std::vector<SceneNote>& notes, const std::vector<PlacedScene>& placed, const Lattice& lattice);

/// The page of a region whose VRTs lie in `draft`.
std::string region_page(const Report& item, const CellMap& map, const std::vector<SceneNote>& notes,
                        const std::vector<PlacedScene>& placed, const std::filesystem::path& draft);

}  // namespace cropmap::pipeline
