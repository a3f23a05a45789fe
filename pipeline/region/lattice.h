#pragma once

#include "io/crs.h"
#include "pipeline/batch/records.h"
#include "pipeline/region/options.h"
#include "postprocess/mosaic/border_joiner.h"
#include "postprocess/mosaic/placed_map.h"

namespace cropmap::pipeline {

using postprocess::CellIndex;

constexpr int kCellSize = 4096;
/// No scene may lie more cells than this from the lattice's home.
constexpr int kFarthestCell = 4000;

/// The pixels and cells of a region, which have no end. Cell (0, 0) is at the origin of the CRS.
struct Lattice {
  /// The cell of the scene that it was made for, whose pixel size stands for all.
  Grid home;
  /// That cell's row and column.
  std::array<int, 2> home_index{};
  /// How many of the scenes' pixels lie along one of its own, and at least 1.
  int fineness = 1;

  Grid cell(CellIndex index) const;
  /// From the home cell's pixels.
  Window window_of(CellIndex index) const;
  /// Those that a window of the home cell's pixels touches.
  std::vector<CellIndex> cells_in(const Window& window) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lattice, home, home_index, fineness)

/// In `crs`, or if that is empty, in that of most scenes. Without a resolution, its pixels are those of a scene.
Lattice lattice_for(const std::vector<const SceneRecord*>& scenes, std::string crs, std::optional<double> resolution);

/// A mapped scene on a lattice. Its coordinates are the home cell's pixels.
struct PlacedScene {
  PlacedScene(std::string id, const SceneRecord& record, std::filesystem::path folder, const Lattice& lattice,
              io::Reprojection to_own);

  /// Its outline and its map in pixels that are `fineness` times finer and count from `origin`, with its shift applied.
  std::vector<Point> outline_from(Point origin, int fineness = 1) const;
  postprocess::PlacedMap open(Point origin, int fineness, bool with_confidence) const;
  /// Of its outline.
  Window bounds() const;

  std::string id;
  const SceneRecord* record;
  /// Whether the CRS shows it with little enough distortion, and near enough to the rest.
  bool fits = false;
  int number = 0;
  /// How many neighbours it was matched with.
  int ties = 0;
  Point shift;

 private:
  std::filesystem::path folder_;
  Affine to_map_;
  io::Reprojection to_own_;
  std::vector<Point> outline_;
};

}  // namespace cropmap::pipeline
