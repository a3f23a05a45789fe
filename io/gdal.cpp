#include "io/gdal.h"

#include <dlfcn.h>

#include <array>
#include <cerrno>
#include <mutex>

#include "core/error.h"
#include "io/watched_files.h"

namespace cropmap::io {
namespace {

void set_unless_configured(const char* key, const char* value) {
  if (CPLGetConfigOption(key, nullptr) == nullptr) CPLSetConfigOption(key, value);
}

/// conda-forge's PROJ finds its database only by luck unless its environment is activated, which cron does not do.
void point_proj_to_its_data() {
  Dl_info library{};
  if (CPLGetConfigOption("PROJ_LIB", nullptr) != nullptr ||
      dladdr(reinterpret_cast<void*>(&GDALAllRegister), &library) == 0)
    return;
  const auto folder = std::filesystem::canonical(library.dli_fname).parent_path().parent_path() / "share/proj";
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing else runs before the first file is opened
  if (std::filesystem::exists(folder / "proj.db")) ::setenv("PROJ_DATA", folder.c_str(), 0);
}

void CPL_STDCALL remember_read_failure(CPLErr /*level*/, CPLErrorNum /*number*/, const char* message) {
  if (std::string_view(message).find("IO error") != std::string_view::npos) {
    *static_cast<std::string*>(CPLGetErrorHandlerUserData()) = message;
  }
}

}  // namespace

void start_gdal() {
  static std::once_flag started;
  std::call_once(started, [] {
    point_proj_to_its_data();
    CPLSetErrorHandler(CPLQuietErrorHandler);
    // Enough for a row of tiles of a wide file that is stored in strips. GDAL's default grows with the machine.
    set_unless_configured("GDAL_CACHEMAX", "512");
    // Otherwise the missing part of a truncated JPEG reads as grey.
    set_unless_configured("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE");
    // Older GDALs, and so most installations of QGIS, look for an attribute table only in the side file.
    set_unless_configured("GTIFF_WRITE_RAT_TO_PAM", "YES");
    set_unless_configured("OGR_GPKG_MAX_RAM_USAGE_RTREE", "500000000");
    // A row of a region crosses more cells than GDAL would keep open.
    set_unless_configured("GDAL_MAX_DATASET_POOL_SIZE", "450");
    set_unless_configured("GDAL_HTTP_MAX_RETRY", "3");
    set_unless_configured("GDAL_HTTP_RETRY_DELAY", "2");
    GDALAllRegister();
  });
}

std::string gdal_message() {
  const std::string message = CPLGetLastErrorMsg();
  return message.empty() ? "GDAL gave no reason" : message;
}

Dataset open_dataset(const std::string& path, unsigned kinds) {
  start_gdal();
  CPLErrorReset();
  // A TIFF that is cut off within its tags opens with no more than a warning, less its georeferencing.
  std::string read_failure;
  const CPLErrorHandlerPusher listener(remember_read_failure, &read_failure);
  Dataset dataset(GDALDataset::Open(path.c_str(), kinds | GDAL_OF_VERBOSE_ERROR));
  if (dataset && (kinds & GDAL_OF_RASTER) != 0) dataset->GetSpatialRef();
  if (!read_failure.empty()) throw InputError("{} is truncated or damaged: {}", path, read_failure);
  if (dataset) return dataset;

  const std::string reason = gdal_message();
  VSIStatBufL status;
  if (VSIStatL(path.c_str(), &status) != 0) throw InputError("{} does not exist.", path);
  if (VSI_ISDIR(status.st_mode)) throw InputError("{} is a folder. Name the file in it to use.", path);
  const char* wanted = (kinds & GDAL_OF_VECTOR) != 0 ? "a raster or vector file" : "a raster";
  throw InputError("{} is not {}, or is truncated or damaged: {}", path, wanted, reason);
}

CPLStringList creation_options(const std::vector<std::string>& defaults, const std::vector<std::string>& overrides) {
  CPLStringList options(defaults);
  for (const std::string& option : overrides) {
    const std::size_t equals = option.find('=');
    options.SetNameValue(option.substr(0, equals).c_str(), option.substr(equals + 1).c_str());
  }
  return options;
}

void check_creation_options(const char* driver_name, const std::vector<std::string>& options) {
  if (GDALValidateCreationOptions(&driver(driver_name), CPLStringList(options)) == 0) {
    throw InputError("--co: {}", gdal_message());
  }
}

GDALDriver& driver(const char* name) {
  start_gdal();
  GDALDriver* found = GetGDALDriverManager()->GetDriverByName(name);
  if (found == nullptr) throw Error("This build of GDAL has no {} driver.", name);
  return *found;
}

Dataset create_geotiff(const std::filesystem::path& path, const Grid& grid, int bands, GDALDataType type,
                       const CPLStringList& options) {
  Dataset dataset(driver("GTiff").Create(watched(path).c_str(), grid.width, grid.height, bands, type, options));
  check_written(dataset != nullptr, path);
  if (grid.georeferenced()) dataset->SetGeoTransform(GDALGeoTransform(grid.transform.terms.data()));
  if (!grid.crs.empty()) dataset->SetProjection(grid.crs.c_str());
  return dataset;
}

void check_written(bool succeeded, const std::filesystem::path& path) {
  const bool disk_full = !succeeded && errno == ENOSPC;
  const int failure = disk_full ? ENOSPC : write_failure(path);
  if (succeeded && failure == 0) return;
  const std::string cause = failure != 0 ? std::generic_category().message(failure) : gdal_message();
  throw Error("Could not write {}: {}", path.filename(), failure == ENOSPC ? "the disk is full" : cause);
}

void close_written(Dataset& dataset) {
  const std::string path = dataset->GetDescription();
  check_written(dataset->Close() == CE_None, path);
  dataset.reset();
}

std::string escaped(const std::string& text, int scheme) {
  const std::unique_ptr<char, decltype(&VSIFree)> result(CPLEscapeString(text.c_str(), -1, scheme), VSIFree);
  return result.get();
}

OGRSpatialReference spatial_reference(const std::string& wkt) {
  start_gdal();
  OGRSpatialReference reference(wkt.c_str());
  reference.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return reference;
}

std::string wkt_of(const OGRSpatialReference& crs) {
  const std::array<const char*, 2> format{"FORMAT=WKT2", nullptr};
  return crs.exportToWkt(format.data());
}

std::vector<std::filesystem::path> files_of(GDALDataset& dataset) {
  const CPLStringList files(dataset.GetFileList());
  return {files.begin(), files.end()};
}

}  // namespace cropmap::io
