#pragma once

#include "io/layer_files.h"
#include "pipeline/region/lattice.h"
#include "postprocess/class_areas.h"

namespace cropmap::pipeline {

/// One square of a region: a folder with its layers, its fields and what they add up to. The name of the folder
/// stands for all that it was made from, so a cell never changes.
struct Cell {
  static constexpr const char* kInnerFields = "fields.bin";
  static constexpr const char* kBorderPieces = "pieces.bin";
  /// One pixel in kThumbnailStep of the whole square, for each layer.
  static constexpr const char* kThumbnails = "thumbnails.cbor";
  static constexpr int kThumbnailStep = 64;

  CellIndex index;
  std::string name;
  /// What its layers cover, in its own pixels. It is empty if nothing was observed, and there are no layers.
  Window window{};
  postprocess::ClassCovers covers{};
  std::int64_t low_confidence_pixels = 0;
  postprocess::CellBorder border{};

  std::filesystem::path layer(io::Layer layer) const { return std::filesystem::path(name) / (name_of(layer) + ".tif"); }
};

struct CellRecipe {
  const Lattice& lattice;
  const RegionOptions& options;
  /// Stands for the clip's contents.
  std::string clip_key;
  Legend legend;
  bool with_fields = true;
  /// Where the cells lie.
  std::filesystem::path folder;
};

struct Cells {
  /// Row by row.
  std::vector<Cell> all;
  std::size_t made = 0;
};

/// All that the scenes reach, made unless they are there. The scenes come in order of preference.
Cells make_cells(const std::vector<PlacedScene>& scenes, const CellRecipe& recipe, Progress& progress);

/// The cells that hold something, as one map.
struct CellMap {
  /// Throws an InputError if none does.
  CellMap(std::vector<Cell> all, const CellRecipe& recipe, bool simulated);

  /// What a cell's layers cover, on the map's grid.
  Window window_of(const Cell& cell) const;

  Lattice lattice;
  std::filesystem::path folder;
  std::vector<Cell> cells;
  /// The map's grid, in the home cell's pixels.
  Window frame;
  io::LayerHeader header;
};

}  // namespace cropmap::pipeline
