#include "pipeline/report/stac_item.h"

#include <chrono>
#include <regex>

#include "core/error.h"
#include "io/crs.h"
#include "io/locations.h"
#include "pipeline/report/facts.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

/// Anticlockwise, in degrees. A map across the antimeridian gets longitudes past 180, and a box that wraps round.
void add_footprint(const Grid& grid, Report& item) {
  if (!io::is_on_earth(grid.crs)) return;
  const io::Reprojection to_degrees(grid.crs, io::geographic_crs());
  const double middle = to_degrees.forward(grid.transform(centre_of(grid.window()))).x;
  const Point size{1.0 * grid.width, 1.0 * grid.height};
  std::vector<Point> corners{{0, 0}, {0, size.y}, size, {size.x, 0}, {0, 0}};
  if (grid.transform.determinant() > 0) std::ranges::reverse(corners);
  Report ring = Report::array();
  Box box;
  for (const Point corner : corners) {
    Point place = to_degrees.forward(grid.transform(corner));
    place.x = middle + std::remainder(place.x - middle, 360);
    if (!place.finite()) return;
    box.add(place);
    ring.push_back({place.x, place.y});
  }
  item["geometry"] = {{"type", "Polygon"}, {"coordinates", Report::array({ring})}};
  item["bbox"] = {std::remainder(box.low.x, 360), box.low.y, std::remainder(box.high.x, 360), box.high.y};
}

Report classes_of(const Legend& legend) {
  static const std::regex plain("[A-Za-z0-9_ -]+");
  Report classes = Report::array();
  for (const auto& [value, title, colour, labels] : legend) {
    std::string name = std::regex_match(title, plain) ? title : std::format("class_{}", value);
    std::ranges::replace(name, ' ', '_');
    classes.push_back({{"value", value},
                       {"name", name},
                       {"title", title},
                       {"description", title},
                       {"color_hint", std::format("{:02X}{:02X}{:02X}", colour[0], colour[1], colour[2])}});
  }
  classes.push_back({{"value", kNoClass}, {"name", "unobserved"}, {"description", "unobserved"}, {"nodata", true}});
  return classes;
}

Report assets_of(const std::vector<std::string>& files, const Legend& legend) {
  static const std::map<std::string, std::pair<const char*, const char*>> kinds{
      {".tif", {"image/tiff; application=geotiff; profile=cloud-optimized", "data"}},
      {".vrt", {"application/xml", "data"}},
      {".gpkg", {"application/geopackage+sqlite3", "data"}},
      {".csv", {"text/csv", "data"}},
      {".qml", {"application/xml", "style"}},
      {".html", {"text/html", "overview"}}};
  Report assets = Report::object();
  for (const fs::path file : files) {
    const auto kind = kinds.find(file.extension());
    if (kind == kinds.end()) continue;
    const std::string stem = file.stem();
    Report& asset = assets[assets.contains(stem) ? stem + "_" + file.extension().string().substr(1) : stem];
    asset = {{"href", "./" + file.string()}, {"type", kind->second.first}, {"roles", {kind->second.second}}};
    if (file.extension() == ".tif") asset.update({{"data_type", "uint8"}, {"nodata", kNoClass}});
    if (file == "classes.tif" || file == "classes.vrt") asset["classification:classes"] = classes_of(legend);
  }
  return assets;
}

std::string id_of(const SourceInfo& map) {
  fs::path name = fs::path(io::without_secrets(map.name)).lexically_normal();
  name = (name.has_filename() ? name : name.parent_path()).filename();
  static const std::regex extension(R"((\.tar)?\.[A-Za-z][A-Za-z0-9]{0,3}$)");
  return std::regex_replace(name.string(), extension, "") + "_crops";
}

}  // namespace

Report stac_item(const SourceInfo& map, const Legend& legend, const std::vector<std::string>& files,
                 const Report& facts) {
  const Grid& grid = map.grid;
  const std::string now = time_now();
  const std::string code = io::crs_code(grid.crs);
  const auto& [x, x_by_column, x_by_row, y, y_by_column, y_by_row] = grid.transform.terms;
  Report properties{{"datetime", map.time.empty() ? now : map.time},
                    {"created", now},
                    {"proj:code", code.empty() ? Report() : Report(code)},
                    {"proj:shape", {grid.height, grid.width}},
                    {"proj:transform", {x_by_column, x_by_row, x, y_by_column, y_by_row, y}}};
  if (code.empty() && !grid.crs.empty()) properties["proj:wkt2"] = grid.crs;
  if (!grid.crs.empty()) properties["gsd"] = or_null(grid.resolution());
  properties["cropmap:version"] = CROPMAP_VERSION;
  properties["cropmap:datetime_of"] = map.time.empty() ? "processing" : "acquisition";
  Report told = facts;
  remove_secrets(told);
  for (const auto& [name, value] : told.items()) properties["cropmap:" + name] = value;

  Report item{{"type", "Feature"},
              {"stac_version", "1.1.0"},
              {"stac_extensions", {"https://stac-extensions.github.io/projection/v2.0.0/schema.json"}},
              {"id", id_of(map)},
              {"geometry", nullptr}};
  add_footprint(grid, item);
  item.update({{"properties", properties}, {"links", Report::array()}, {"assets", assets_of(files, legend)}});
  if (item["assets"].contains("classes"))
    item["stac_extensions"].push_back("https://stac-extensions.github.io/classification/v2.0.0/schema.json");
  return item;
}

}  // namespace cropmap::pipeline
