#pragma once

#include "pipeline/batch/folder.h"
#include "pipeline/region/lattice.h"

namespace cropmap::pipeline {

/// One published state of a region: what it was made from, and what the next can reuse.
struct Edition {
  struct Scene {
    /// In the source layer; 0 if the scene does not fit the lattice.
    int number = 0;
    std::string stamp;
    /// In the lattice's pixels.
    Point shift;
    double observed_ha = 0;
    std::string mask;
  };

  static constexpr const char* kRecord = "edition.cbor";

  /// Stands for all that it was made from.
  std::string key;
  double published_at = 0;
  /// The options and the model behind the lattice, as keys.
  std::string crs_key;
  std::string lattice_key;
  Lattice lattice;
  std::map<std::string, Scene> scenes;
  /// The offsets between overlapping scenes, by both their stamps. One that could not be measured is empty.
  std::map<std::string, std::vector<Point>> ties;
  std::vector<std::string> cells;
  /// Stands for the pixels.
  std::string run;
  /// The features that each set of fields became, by its key, and the state of the file that they are in.
  std::map<std::string, std::array<std::int64_t, 2>> field_numbers;
  std::string field_file;
  std::vector<std::string> files;
  /// The areas and their totals.
  Record areas;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Edition::Scene, number, stamp, shift, observed_ha, mask)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Edition, key, published_at, crs_key, lattice_key, lattice, scenes, ties, cells, run,
                                   field_numbers, field_file, files, areas)

/// With an empty key if none is published.
Edition read_edition(const BatchFolder& folder);

/// Whether its files and cells are all still there, as it left them.
bool is_intact(const Edition& edition, const BatchFolder& folder);

// For these three, the caller holds the region's lock.
/// A new folder for an edition's files, in which `cells` leads to the cells.
std::filesystem::path start_edition(const BatchFolder& folder);
/// Shows all the files in `draft` at once, in place of those of `earlier`.
void publish(const Edition& edition, const Edition& earlier, const std::filesystem::path& draft,
             const BatchFolder& folder);
/// Removes other editions, and cells that no viewer can still be expected to open.
void sweep(const Edition& published, const BatchFolder& folder);

}  // namespace cropmap::pipeline
