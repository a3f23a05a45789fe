#include "io/calibration_table.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/tables.h"

namespace cropmap::io {
namespace {

/// "Gaofen-2", "GF 2" and "gf2" are one satellite.
std::string key_of(const std::string& text) {
  const std::string key = squeezed(text);
  return key.starts_with("gaofen") ? "gf" + key.substr(6) : key;
}

std::vector<CsvRecord> rows_for(const Acquisition& acquisition, const std::string& user_table) {
  const std::vector<std::string> columns{"satellite", "camera", "year", "gains"};
  std::vector<CsvRecord> rows = user_table.empty() ? std::vector<CsvRecord>{} : read_csv(user_table, columns);
  std::set<std::tuple<std::string, std::string, double>> seen;
  for (const CsvRecord& row : rows) {
    if (row["satellite"].empty() || row["camera"].empty()) {
      throw InputError("{}, row {}: give the satellite and the camera in every row.", row.path, row.row);
    }
    if (!seen.emplace(key_of(row["satellite"]), key_of(row["camera"]), row.number("year")).second) {
      throw InputError("{}, row {}: an earlier row has the same camera and year.", row.path, row.row);
    }
  }
  std::ranges::move(parse_csv(calibration_table(), "the built-in table", columns), std::back_inserter(rows));
  std::erase_if(rows, [&](const CsvRecord& row) {
    return key_of(row["satellite"]) != key_of(acquisition.satellite) ||
           key_of(row["camera"]) != key_of(acquisition.camera);
  });
  return rows;
}

std::vector<double> one_for_each_band(const CsvRecord& row, const char* column, int bands, bool positive) {
  std::vector<double> numbers = row.numbers(column);
  if (std::ssize(numbers) != bands || (positive && std::ranges::min(numbers) <= 0)) {
    throw InputError("{}, row {}: the scene has {} multispectral bands, so the {} must be as many {}numbers, not '{}'.",
                     row.path, row.row, bands, column, positive ? "positive " : "", row[column]);
  }
  return numbers;
}

}  // namespace

SatelliteCamera look_up_camera(const Acquisition& acquisition, int bands, const std::string& user_table,
                               Progress& progress) {
  const std::vector<CsvRecord> rows = rows_for(acquisition, user_table);
  if (!user_table.empty() && (rows.empty() || rows.front().path != user_table)) {
    progress.warn(std::format("{} has no row for {} {}, so it is not used.", user_table, acquisition.satellite,
                              acquisition.camera));
  }
  SatelliteCamera camera;
  if (rows.empty()) return camera;
  const auto first_with = [&](const char* column) {
    const auto found = std::ranges::find_if(rows, [&](const CsvRecord& row) { return !row[column].empty(); });
    return found == rows.end() ? nullptr : &*found;
  };
  if (const CsvRecord* row = first_with("bands")) {
    for (const std::string& name : split_list((*row)["bands"], ' ')) camera.bands.push_back({band_name(name)});
    if (std::ssize(camera.bands) != bands) {
      throw InputError("The scene has {} multispectral bands, and {} gives {} {} the bands {}.", bands, row->path,
                       acquisition.satellite, acquisition.camera, describe(camera.bands));
    }
  }
  if (const CsvRecord* row = first_with("wavelengths")) {
    camera.bands.resize(bands);
    for (auto band = camera.bands.begin();
         const double wavelength : one_for_each_band(*row, "wavelengths", bands, true)) {
      band++->wavelength_nm = wavelength;
    }
  }
  if (const CsvRecord* row = first_with("esun")) camera.esun = one_for_each_band(*row, "esun", bands, true);
  if (const CsvRecord* row = first_with("bits")) camera.highest_count = std::exp2(row->number("bits")) - 1;
  if (const CsvRecord* row = first_with("resolution"); row != nullptr && row->number("resolution") > 0)
    camera.resolution = row->number("resolution");
  if (const CsvRecord* row = first_with("settings")) camera.settings = (*row)["settings"];

  const CsvRecord& row = *std::ranges::min_element(
      rows, {}, [&](const CsvRecord& own) { return std::abs(own.number("year") - acquisition.year()); });
  const char* offsets = row["offset"].empty() ? "offsets" : "offset";
  camera.gains = {one_for_each_band(row, "gains", bands, true),
                  row[offsets].empty() ? std::vector<double>(bands) : one_for_each_band(row, offsets, bands, false),
                  static_cast<int>(row.number("year")), row.path};
  return camera;
}

}  // namespace cropmap::io
