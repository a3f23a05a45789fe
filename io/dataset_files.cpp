#include "io/dataset_files.h"

#include <cpl_vsi_virtual.h>

#include <regex>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/digest.h"
#include "io/gdal.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

std::string read_parts(const StoredFile& file, std::uintmax_t count, std::uintmax_t bytes) {
  start_gdal();
  const VSIVirtualHandleUniquePtr handle(VSIFOpenL(file.path.c_str(), "rb"));
  std::string parts(count * bytes, '\0');
  for (std::uintmax_t part = 0; part < count; ++part) {
    const std::uintmax_t start = part == 0 ? 0 : (file.bytes - bytes) * part / (count - 1);
    if (!handle || handle->Seek(start, SEEK_SET) != 0 || handle->Read(&parts[part * bytes], 1, bytes) != bytes)
      throw InputError("{} cannot be read.", file.path);
  }
  return parts;
}

bool is_gdal_side_file(const StoredFile& file) { return lower_case(file.path).ends_with(".aux.xml"); }

/// The lines that override the raster. QGIS adds statistics and histograms just by showing it.
std::string overrides_in(const StoredFile& side_file) {
  static const std::regex overriding(
      R"(^<(SRS|GeoTransform|GCP|NoDataValue|Scale|Offset|Description|ColorInterp|MDI)\b(?! key="STATISTICS))");
  std::vector<std::string> lines =
      split_list(read_parts(side_file, 1, std::min<std::uintmax_t>(side_file.bytes, 1U << 20U)), '\n');
  std::erase_if(lines, [](const std::string& line) { return !std::regex_search(line.substr(0, 40), overriding); });
  return joined(lines, "\n");
}

bool is_side_file(const StoredFile& file, const std::string& stem, const std::string& extension) {
  static const std::set<std::string> of_rasters{".tfw", ".tifw", ".jgw", ".pgw",     ".j2w", ".wld",
                                                ".prj", ".hdr",  ".rpb", "_rpc.txt", ".ige"};
  static const std::set<std::string> of_shapefiles{".shx", ".dbf", ".prj", ".cpg"};
  const std::string ending = lower_case(file.path.substr(stem.size()));
  if (ending == extension + ".aux.xml") return !overrides_in(file).empty();
  if (ending == extension + "-wal") return file.bytes > 0;
  return ending == extension + ".msk" || ending == extension + ".hdr" ||
         (extension == ".shp" ? of_shapefiles : of_rasters).contains(ending);
}

}  // namespace

std::vector<StoredFile> dataset_files(const StoredFile& main, FolderIndex& index) {
  std::vector<StoredFile> files{main};
  std::set<std::string> seen{main.path};
  const auto add = [&](const StoredFile& file) {
    if (seen.insert(file.path).second) files.push_back(file);
  };
  // The list grows on the way.
  for (std::size_t next = 0; next < files.size();) {
    const std::string path = files[next++].path;
    const std::string stem = fs::path(path).replace_extension();
    const std::string extension = lower_case(fs::path(without_secrets(path)).extension().string());
    for (const StoredFile& file : index.files_starting(stem)) {
      if (is_side_file(file, stem, extension)) add(file);
    }
    if (extension != ".vrt") continue;
    start_gdal();
    const Dataset mosaic(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER));
    for (const fs::path& source : mosaic ? files_of(*mosaic) : std::vector<fs::path>()) {
      if (const auto file = find_file(full_path(source)); file && source.extension() != ".ovr") add(*file);
    }
  }
  return files;
}

Fingerprint fingerprint_of(const StoredFile& file) {
  constexpr std::uintmax_t kSamples = 16;
  constexpr std::uintmax_t kSampleBytes = 1U << 16U;
  constexpr std::uintmax_t kLargestLocal = 1U << 26U;
  if (is_gdal_side_file(file)) return {sha256_of_text(overrides_in(file))};
  if (file.bytes <= kSamples * kSampleBytes) return {sha256_of_text(read_parts(file, 1, file.bytes))};
  if (file.bytes <= kLargestLocal && ::access(file.path.c_str(), R_OK) == 0) return {sha256_of_file(file.path)};
  return {sha256_of_text(std::to_string(file.bytes) + read_parts(file, kSamples, kSampleBytes)), false};
}

}  // namespace cropmap::io
