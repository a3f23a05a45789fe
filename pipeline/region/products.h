#pragma once

#include "pipeline/region/cells.h"
#include "pipeline/region/edition.h"

// From a region's cells to the files of an edition.
namespace cropmap::pipeline {

/// A VRT for each layer. With `overviews`, they get a coarse copy of the whole map, so that a viewer that shows all of
/// it need not open every cell. Returns the name of its folder among the cells, or an empty one.
std::string write_virtual_layers(const CellMap& map, bool overviews, const std::filesystem::path& draft);

/// Not for the source layer.
void write_single_layer(const CellMap& map, io::Layer layer, const std::filesystem::path& path);

/// Mends a copy of the `earlier` edition's file if most of that still holds. Notes in `edition` what the file has.
void write_region_fields(const CellMap& map, std::size_t vertex_limit, const Edition& earlier,
                         const std::filesystem::path& earlier_folder, Edition& edition,
                         const std::filesystem::path& draft);

/// Measures only the cells that the earlier edition did not under the same `key`. Returns the table's summary.
Report write_region_zones(const CellMap& map, io::ZoneOptions options, const std::string& key,
                          const std::filesystem::path& earlier_folder, const std::filesystem::path& draft,
                          Progress& progress);

/// Gives `draft` the earlier edition's file, at no cost where the file system has hard links.
void carry_over(const std::filesystem::path& file, const std::filesystem::path& draft);

}  // namespace cropmap::pipeline
