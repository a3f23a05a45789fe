#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/progress.h"
#include "core/source.h"

namespace cropmap::io {

struct RasterOptions {
  /// Names for the file's bands, in order, in place of its own. A band named "alpha" is a mask.
  std::vector<std::string> band_names;
  /// Multiplies the stored numbers, in place of the file's scale tags.
  std::optional<double> scale;
  /// YYYY-MM-DD, in place of the file's date.
  std::string date;
  /// Nodata for a file that declares none.
  std::optional<double> fill = std::nullopt;
  /// What messages call the file, in place of its path.
  std::string name{};
};

/// Any raster that GDAL opens, with scale and offset applied and an alpha band turned into the mask. A pixel is
/// invalid where it is masked or transparent, or where any band is nodata or not finite. In 8-bit colour, where one
/// channel of good ground may well be 0 or 255, all bands must be nodata.
SourcePtr open_raster(const std::string& path, const RasterOptions& options, Progress& progress);

/// Whether GDAL reads a folder as one raster, as it does a Zarr store.
bool is_raster_folder(const std::string& path);
/// Alpha included.
int band_count_of(const std::string& path);

}  // namespace cropmap::io
