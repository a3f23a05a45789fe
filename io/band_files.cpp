#include "io/band_files.h"

#include <algorithm>
#include <map>
#include <regex>

#include "core/error.h"
#include "core/text.h"
#include "io/folders.h"
#include "io/raster_metadata.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> candidates_in(const fs::path& folder) {
  for (const char* place : {"", "odm_orthophoto", "4_index/reflectance", "map"}) {
    std::vector<fs::path> files = files_under(*place != '\0' ? folder / place : folder, 0);
    std::erase_if(files, [](const fs::path& file) { return !is_tiff(file) || is_by_product(file); });
    // Where a program writes both, these hold the measurements and the rest are for looking at.
    for (const char* mark : {"_reflectance_", ".data.", "odm_orthophoto.tif"}) {
      const auto lacks_mark = [&](const fs::path& file) {
        return file.filename().string().find(mark) == std::string::npos;
      };
      if (!std::ranges::all_of(files, lacks_mark)) std::erase_if(files, lacks_mark);
    }
    if (!files.empty()) return files;
  }
  return {};
}

bool is_georeferenced(const fs::path& path) {
  GDALGeoTransform transform;
  return open_dataset(path, GDAL_OF_RASTER)->GetGeoTransform(transform) == CE_None;
}

void refuse_frames(const fs::path& folder, std::vector<fs::path> files) {
  static const std::regex numbered(R"(\d{4}.*\.(tiff?|jpe?g)$)", std::regex::icase);
  static const std::regex from_camera(R"(^(img|dji|max)_\d)", std::regex::icase);
  std::erase_if(files, [](const fs::path& file) { return !std::regex_search(file.filename().string(), numbered); });
  constexpr std::size_t kMostBands = 12;
  if (files.empty() || (files.size() <= kMostBands && !std::regex_search(files[0].filename().string(), from_camera)))
    return;
  if (is_georeferenced(files[0])) return;
  throw InputError(
      "{} holds {} unstitched camera frames, such as {}. First stitch them into an orthomosaic with OpenDroneMap, "
      "Pix4D, Metashape or DJI Terra, and then give cropmap that.",
      folder, files.size(), files[0].filename());
}

std::vector<std::string> names_of(const std::vector<BandFile>& files) {
  std::vector<std::string> names(files.size());
  std::ranges::transform(files, names.begin(), [](const BandFile& file) { return file.path.filename().string(); });
  return names;
}

bool is_unknown(const BandFile& file) { return file.band.name.empty() && !file.band.wavelength_nm; }

void put_in_order(std::vector<BandFile>& files) {
  static const std::map<std::string, double> usual{{"coastal", 440}, {"blue", 480},    {"green", 560},    {"pan", 630},
                                                   {"red", 660},     {"rededge", 720}, {"rededge2", 750}, {"nir", 840}};
  std::ranges::stable_sort(files, {}, [](const BandFile& file) {
    const auto found = usual.find(file.band.name);
    return file.band.wavelength_nm.value_or(found != usual.end() ? found->second : 1e4);
  });
  for (std::size_t i = 1; i < files.size(); ++i) {
    Band& band = files[i].band;
    const Band& before = files[i - 1].band;
    if (band.name == "rededge" && before.name == "rededge" && band.wavelength_nm != before.wavelength_nm)
      band.name = "rededge2";
    if (band.name.empty() ? band == before : band.name == before.name) {
      throw InputError(
          "{} and {} are both the band {}. Keep each mosaic in a folder of its own, or name the files' bands with "
          "--bands.",
          files[i - 1].path, files[i].path.filename(), describe({band}));
    }
  }
}

}  // namespace

bool is_colour_rendering(const fs::path& path) {
  static const std::regex pattern(R"(^result$|(^|[^a-z])rgb\d*$)");
  return std::regex_search(lower_case(path.stem().string()), pattern);
}

bool is_by_product(const fs::path& path) {
  static const std::regex pattern(
      R"((^|[^a-z])(dsm|dtm|dem|[a-z]*ndvi|ndre|lci|osavi|labels?|mask|preview|quicklook|browse|thumb(nail)?)\d*$)");
  return is_colour_rendering(path) || std::regex_search(lower_case(path.stem().string()), pattern);
}

Band band_in_file_name(const fs::path& path) {
  static const std::regex pattern(
      R"((?:^|[^a-z])(?:(\d{3})(?:nm)?[ _-]?)?(red[ _-]?edge|near[ _-]?infrared|nir|blue|green|red|re|coastal|panchro|pan|lwir|thermal|[bgr](?![\d _-]))(?:[ _-]?([12])(?!\d))?(?:[ _-]?(\d{3})(?:nm)?)?(?:[ _.-](?:band|ortho\w*|mosaic|reflectance))?$)");
  static const std::regex only_wavelength(R"((?:^|\D)(\d{3}) ?nm$|^(\d{3})$)");
  const std::string stem = lower_case(path.stem().string());
  const auto wavelength = [](const std::string& digits) {
    const auto number = parse_number<double>(digits);
    return number >= 380 ? number : std::nullopt;
  };
  std::smatch parts;
  if (std::regex_search(stem, parts, pattern)) {
    const std::string name = band_name(parts[2].str());
    // A number before the name may as well be a plot's.
    const bool leads = parts[1].matched && stem.find(parts[1].str() + "nm") != std::string::npos;
    return {name == "rededge" && parts[3] == "2" ? "rededge2" : name, wavelength(parts[leads ? 1 : 4])};
  }
  if (std::regex_search(stem, parts, only_wavelength)) return {"", wavelength(parts[1].str() + parts[2].str())};
  return {};
}

std::vector<BandFile> find_mosaic(const fs::path& folder, const std::vector<std::string>& names) {
  const std::vector<fs::path> candidates = candidates_in(folder);
  refuse_frames(folder, candidates.empty() ? files_under(folder, 3) : candidates);
  if (candidates.empty())
    throw InputError("{} is a folder with no Gaofen delivery and no mosaic in it. Name the file to use.", folder);
  if (candidates.size() == 1) return {{candidates[0], {}}};

  std::vector<BandFile> files;
  for (const fs::path& path : candidates) {
    const Dataset dataset = open_dataset(path, GDAL_OF_RASTER);
    // A second band is alpha.
    if (dataset->GetRasterCount() < 1 || dataset->GetRasterCount() > 2) continue;
    Band band = band_in_file_name(path);
    const Band stored = read_band(*dataset->GetRasterBand(1));
    if (band.name.empty()) band.name = stored.name;
    if (stored.wavelength_nm) band.wavelength_nm = stored.wavelength_nm;
    files.push_back({path, band});
  }
  if (files.empty()) throw InputError("{} is a folder of several rasters. Name the one to use.", folder);
  if (names.empty()) {
    if (std::ranges::count_if(files, is_unknown) + 2 > std::ssize(files)) {
      throw InputError(
          "The bands of the files in {} cannot be told from their names: {}. Name them in that order with --bands.",
          folder, listed(names_of(files)));
    }
    std::erase_if(files, is_unknown);
  } else if (names.size() == files.size()) {
    for (auto file = files.begin(); const std::string& name : names) file++->band = {band_name(name)};
  } else {
    throw InputError("--bands gives {} names, but {} has {} band files: {}.", names.size(), folder, files.size(),
                     listed(names_of(files)));
  }
  put_in_order(files);
  return files;
}

}  // namespace cropmap::io
