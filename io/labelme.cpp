#include <nlohmann/json.hpp>
#include <numbers>

#include "core/error.h"
#include "core/text.h"
#include "io/label_readers.h"
#include "io/polygons.h"
#include "io/text_file.h"

namespace cropmap::io {
namespace {

using nlohmann::json;

/// Fewer than three for a shape that covers no ground.
std::vector<Point> corners_of(const json& shape) {
  std::vector<Point> points;
  for (const json& point : shape.at("points")) points.push_back({point.at(0), point.at(1)});
  const json type = shape.value("shape_type", json());
  if (type.is_null() || type == "polygon" || (type == "rectangle" && points.size() == 4)) return points;
  if (points.size() != 2) return {};
  if (type == "rectangle") return {points[0], {points[1].x, points[0].y}, points[1], {points[0].x, points[1].y}};
  constexpr int kCircleCorners = 90;
  std::vector<Point> corners;
  for (int corner = 0; type == "circle" && corner < kCircleCorners; ++corner) {
    const double angle = 2 * std::numbers::pi * corner / kCircleCorners;
    corners.push_back(points[0] + (Point{std::cos(angle), std::sin(angle)} * length(points[1] - points[0])));
  }
  return corners;
}

Outline outline_of(const std::vector<Point>& corners, const Grid& grid) {
  OGRLinearRing ring;
  for (const Point corner : corners) ring.addPoint(corner.x, corner.y);
  ring.closeRings();
  OGRPolygon polygon;
  polygon.addRing(&ring);
  OGREnvelope box;
  polygon.getEnvelope(&box);
  return {polygons_of(&polygon), touched_pixels(box, grid)};
}

Labels labels_of(const json& file, const std::string& path, const SourceInfo& scene, Progress& progress) {
  const int width = file.value("imageWidth", scene.grid.width);
  const int height = file.value("imageHeight", scene.grid.height);
  if (Window{0, 0, width, height} != scene.grid.window()) {
    throw InputError(
        "{} was drawn on {} x {} pixels, and {} has {} x {}. LabelMe's shapes fit only their own image, unclipped and "
        "at its own resolution.",
        path, width, height, scene.name, scene.grid.width, scene.grid.height);
  }
  LabelledOutlines outlines;
  int unusable = 0;
  for (const json& shape : file.at("shapes")) {
    const std::vector<Point> corners = corners_of(shape);
    const std::string label = trimmed(shape.at("label").get<std::string>());
    if (corners.size() < 3 || label.empty()) {
      ++unusable;
    } else {
      outlines.add(label, outline_of(corners, scene.grid));
    }
  }
  if (unusable > 0)
    progress.warn(std::format("Shapes of {} that are no labelled polygon, rectangle or circle are left out: {}.", path,
                              unusable));
  return std::move(outlines).burnt(label_source_info(path, {path}, scene));
}

}  // namespace

bool is_labelme(const std::string& path) {
  start_gdal();
  return lower_case(path).ends_with(".json") && std::filesystem::exists(path) &&
         GDALIdentifyDriverEx(path.c_str(), GDAL_OF_VECTOR, nullptr, nullptr) == nullptr;
}

Labels read_labelme(const std::string& path, const SourceInfo& scene, Progress& progress) {
  // It may hold its whole image as text.
  constexpr int kMostMegabytes = 256;
  try {
    return labels_of(json::parse(read_text_file(path, kMostMegabytes)), path, scene, progress);
  } catch (const json::exception& failure) {
    throw InputError("{} cannot be read as GeoJSON or as a LabelMe file: {}", path,
                     std::string_view(failure.what()).substr(0, 200));
  }
}

}  // namespace cropmap::io
