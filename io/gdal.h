#pragma once

#include <gdal_priv.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/grid.h"

// The rest of io/ shares these. Other folders do not see GDAL.
namespace cropmap::io {

using Dataset = GDALDatasetUniquePtr;

/// For the unsigned pixels of a map's layers.
template <typename Pixel>
constexpr GDALDataType kGdalType = sizeof(Pixel) == 1 ? GDT_Byte : GDT_UInt16;

/// Registers the drivers, caps the block cache and keeps GDAL's messages off the terminal. Later calls do nothing.
void start_gdal();

/// GDAL's last complaint on this thread.
std::string gdal_message();

/// `kinds` is GDAL_OF_RASTER, GDAL_OF_VECTOR or both. Throws an InputError that says why a file will not open.
Dataset open_dataset(const std::string& path, unsigned kinds);

/// Later creation options override earlier ones.
CPLStringList creation_options(const std::vector<std::string>& defaults,
                               const std::vector<std::string>& overrides = {});
/// Throws an InputError if `driver` does not know one of the KEY=VALUE options.
void check_creation_options(const char* driver, const std::vector<std::string>& options);

GDALDriver& driver(const char* name);
Dataset create_geotiff(const std::filesystem::path& path, const Grid& grid, int bands, GDALDataType type,
                       const CPLStringList& options);

/// Throws an Error that gives the cause, unless GDAL `succeeded` and no write to a watched file beside `path` failed.
void check_written(bool succeeded, const std::filesystem::path& path);
/// Closing is when buffered data meets a full disk.
void close_written(Dataset& dataset);

/// `scheme` is one of GDAL's, such as CPLES_XML.
std::string escaped(const std::string& text, int scheme);

/// With the axes in x, y order.
OGRSpatialReference spatial_reference(const std::string& wkt);
std::string wkt_of(const OGRSpatialReference& crs);

/// Every file that belongs to a dataset.
std::vector<std::filesystem::path> files_of(GDALDataset& dataset);

}  // namespace cropmap::io
