#include "io/scene_survey.h"

#include <regex>

#include "core/error.h"
#include "core/text.h"
#include "io/archive.h"
#include "io/crs.h"
#include "io/delivery.h"
#include "io/gdal.h"
#include "io/raster_metadata.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

std::vector<Point> corners_of(Point size, const std::function<Point(Point)>& place) {
  std::vector<Point> corners{{0, 0}, {0, size.y}, size, {size.x, 0}};
  std::ranges::transform(corners, corners.begin(), place);
  return std::ranges::all_of(corners, &Point::finite) ? corners : std::vector<Point>();
}

std::vector<Point> corners_of(Point size, const Rpc& rpc) {
  return corners_of(size, [&](Point pixel) { return rpc.locate(pixel, rpc.height_offset); });
}

/// GDAL reads an RPB file only beside an image. Its offsets are the middle of the real one.
std::vector<Point> corners_in_rpb(std::string text) {
  const std::string stem = VSIMemGenerateHiddenFilename("image");
  VSIFCloseL(VSIFileFromMemBuffer((stem + ".rpb").c_str(), reinterpret_cast<GByte*>(text.data()), text.size(), 0));
  Dataset(driver("GTiff").Create((stem + ".tif").c_str(), 1, 1, 1, GDT_Byte, nullptr)).reset();
  const std::optional<Rpc> rpc = read_source_info(*open_dataset(stem + ".tif", GDAL_OF_RASTER), stem).rpc;
  for (const char* extension : {".rpb", ".tif"}) VSIUnlink((stem + extension).c_str());
  return rpc ? corners_of(rpc->pixel_offset * 2, *rpc) : std::vector<Point>();
}

SceneSurvey survey_archive(const std::string& path, bool corners_wanted) {
  SceneSurvey survey;
  look_into(path, [&](const std::string& name, const std::function<std::string()>& read) {
    // Any of a delivery's files tells its product, and the small ones tend to come first.
    const auto member = as_delivery_member(fs::path(name).replace_extension(".tiff"));
    if (!member) return true;
    survey.product = member->product;
    if (corners_wanted && lower_case(name).ends_with(".rpb")) survey.corners = corners_in_rpb(read());
    return corners_wanted && survey.corners.empty();
  });
  if (survey.product.empty()) survey.objection = "it holds no Gaofen delivery";
  survey.date = date_in(survey.product);
  return survey;
}

}  // namespace

SceneSurvey survey_scene(FoundScene::Form form, const std::string& path, bool one_band_wanted, bool corners_wanted) {
  if (form == FoundScene::Form::archive) return survey_archive(path, corners_wanted);
  const Dataset dataset = open_dataset(path, GDAL_OF_RASTER);
  const SourceInfo info = read_source_info(*dataset, path);
  const Grid& grid = info.grid;
  SceneSurvey survey{.date = info.time.substr(0, 10)};
  survey.resolution = grid.resolution().value_or(survey.resolution);
  const auto member = as_delivery_member(without_secrets(path));
  if (member && !is_processed(path)) {
    survey.product = member->scene_name();
    survey.date = date_in(survey.product);
  } else if (form != FoundScene::Form::band_files && dataset->GetRasterCount() < (one_band_wanted ? 1 : 2)) {
    return {"it has only one band"};
  }
  const Point size{1.0 * grid.width, 1.0 * grid.height};
  if (!grid.crs.empty() && is_on_earth(grid.crs)) {
    const Reprojection to_degrees(grid.crs, geographic_crs());
    survey.corners = corners_of(size, [&](Point pixel) { return to_degrees.forward(grid.transform(pixel)); });
  } else if (info.rpc) {
    survey.corners = corners_of(size, *info.rpc);
  } else if (!grid.georeferenced() && dataset->GetRasterBand(1)->GetRasterDataType() == GDT_Byte) {
    return {"it is a picture without coordinates"};
  } else if (survey.product.empty()) {
    throw InputError("{} has no CRS, so it has no place in a region. Set its own with gdal_edit -a_srs.", path);
  }
  return survey;
}

std::string date_in(const std::string& text) {
  static const std::regex pattern(R"((?:^|\D)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d))");
  std::string found;
  for (std::sregex_iterator parts(text.begin(), text.end(), pattern), end; parts != end; ++parts) {
    const std::string date = parts->format("$1-$3-$4");
    if (day_of_year(date)) found = date;
  }
  return found;
}

}  // namespace cropmap::io
