#include "io/raster_metadata.h"

#include <gdal_alg.h>

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/crs.h"
#include "io/ground.h"

namespace cropmap::io {
namespace {

constexpr const char* kValuesKey = "CROPMAP_VALUES";
constexpr const char* kSimulatedKey = "CROPMAP_SIMULATED";
constexpr const char* kTimeKey = "ACQUISITIONDATETIME";
constexpr const char* kDayKey = "CROPMAP_DAY_OF_YEAR";
constexpr const char* kStepsKey = "CROPMAP_STEPS";
constexpr const char* kWavelengthKey = "CENTRAL_WAVELENGTH_UM";

std::string item(GDALMajorObject& object, const char* key, const char* domain = "") {
  const char* value = object.GetMetadataItem(key, domain);
  return value == nullptr ? "" : trimmed(value);
}

Grid read_grid(GDALDataset& dataset, const std::string& path) {
  Grid grid;
  grid.width = dataset.GetRasterXSize();
  grid.height = dataset.GetRasterYSize();
  GDALGeoTransform transform;
  if (dataset.GetGeoTransform(transform) != CE_None) return grid;
  std::copy_n(transform.data(), grid.transform.terms.size(), grid.transform.terms.begin());
  if (!std::isnormal(grid.transform.determinant()))
    throw InputError("{} has pixels of no size in its geotransform.", path);
  const OGRSpatialReference* crs = dataset.GetSpatialRef();
  if (crs != nullptr && !crs->IsEmpty() && grid.georeferenced()) grid.crs = wkt_of(*crs);
  grid.pixel_size = ground_pixel_size(grid);
  if (!std::isnormal(grid.resolution().value_or(1))) {
    throw InputError("The coordinates of {} are impossible in its CRS, {}. Set the right one with gdal_edit -a_srs.",
                     path, crs_name(grid.crs));
  }
  return grid;
}

std::optional<Rpc> read_rpc(GDALDataset& dataset) {
  GDALRPCInfoV2 stored{};
  CSLConstList items = dataset.GetMetadata("RPC");
  if (items == nullptr || GDALExtractRPCInfoV2(items, &stored) == 0) return std::nullopt;
  return Rpc{{stored.dfSAMP_OFF, stored.dfLINE_OFF},
             {stored.dfSAMP_SCALE, stored.dfLINE_SCALE},
             {stored.dfLONG_OFF, stored.dfLAT_OFF},
             {stored.dfLONG_SCALE, stored.dfLAT_SCALE},
             stored.dfHEIGHT_OFF,
             stored.dfHEIGHT_SCALE,
             std::to_array(stored.adfSAMP_NUM_COEFF),
             std::to_array(stored.adfSAMP_DEN_COEFF),
             std::to_array(stored.adfLINE_NUM_COEFF),
             std::to_array(stored.adfLINE_DEN_COEFF)};
}

}  // namespace

SourceInfo read_source_info(GDALDataset& dataset, const std::string& path) {
  SourceInfo info;
  info.name = path;
  info.grid = read_grid(dataset, path);
  info.kind = parse_value_kind(item(dataset, kValuesKey)).value_or(ValueKind::unknown);
  info.simulated = item(dataset, kSimulatedKey) == "YES";
  info.day_of_year = parse_number<int>(item(dataset, kDayKey));
  set_time(info, item(dataset, kTimeKey, "IMAGERY"));
  info.steps = split_list(item(dataset, kStepsKey), ';');
  info.rpc = read_rpc(dataset);
  info.files = files_of(dataset);
  return info;
}

Band read_band(GDALRasterBand& band) {
  Band result{band_name(band.GetDescription())};
  auto wavelength = parse_number<double>(item(band, kWavelengthKey, "IMAGERY"));
  if (!wavelength) wavelength = parse_number<double>(item(band, "wavelength"));
  // No optical band lies between 30 micrometres and 30 nanometres, so the size tells the unit.
  if (wavelength && *wavelength > 0) result.wavelength_nm = *wavelength < 30 ? *wavelength * 1000 : *wavelength;
  result.day_of_year = parse_number<int>(item(band, kDayKey));
  return result;
}

void write_source_info(const SourceInfo& info, GDALDataset& dataset) {
  if (info.kind != ValueKind::unknown) dataset.SetMetadataItem(kValuesKey, to_string(info.kind).c_str());
  if (info.simulated) dataset.SetMetadataItem(kSimulatedKey, "YES");
  if (info.day_of_year) dataset.SetMetadataItem(kDayKey, std::to_string(*info.day_of_year).c_str());
  if (!info.time.empty()) dataset.SetMetadataItem(kTimeKey, info.time.c_str(), "IMAGERY");
  if (!info.steps.empty()) dataset.SetMetadataItem(kStepsKey, joined(info.steps, "; ").c_str());
  int number = 0;
  for (const auto& [name, wavelength_nm, day] : info.bands) {
    GDALRasterBand& band = *dataset.GetRasterBand(++number);
    band.SetDescription(name.c_str());
    if (day) band.SetMetadataItem(kDayKey, std::to_string(*day).c_str());
    if (wavelength_nm)
      band.SetMetadataItem(kWavelengthKey, std::format("{:g}", *wavelength_nm / 1000).c_str(), "IMAGERY");
  }
}

}  // namespace cropmap::io
