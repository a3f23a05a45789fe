#pragma once

#include <filesystem>
#include <vector>

#include "core/band.h"

namespace cropmap::io {

struct BandFile {
  std::filesystem::path path;
  /// Empty for a file that holds all the bands.
  Band band;
};

/// By its name: what a photogrammetry program leaves beside the bands, such as a surface model or a colour rendering.
bool is_by_product(const std::filesystem::path& path);
bool is_colour_rendering(const std::filesystem::path& path);

/// What the end of a file's name says of its band, as in "field_transparent_reflectance_red edge.tif".
Band band_in_file_name(const std::filesystem::path& path);

/// The mosaic in a folder that a photogrammetry program wrote: one file a band, or one file. `names`, if there are
/// any, name the band files in alphabetical order. Throws an InputError for unstitched frames or unknown bands.
std::vector<BandFile> find_mosaic(const std::filesystem::path& folder, const std::vector<std::string>& names);

}  // namespace cropmap::io
