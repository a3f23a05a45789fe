#include "io/control_points.h"

#include "core/error.h"
#include "core/text.h"
#include "io/crs.h"
#include "io/csv.h"
#include "io/polygons.h"

namespace cropmap::io {
namespace {

std::vector<ControlPoint> from_table(const std::string& path) {
  std::vector<ControlPoint> points;
  for (const CsvRecord& row : read_csv(path, {"column", "row", "longitude", "latitude"})) {
    points.push_back({{row.number("column"), row.number("row")},
                      {row.number("longitude"), row.number("latitude")},
                      row["height"].empty() ? std::nullopt : std::optional(row.number("height"))});
  }
  return points;
}

std::optional<Point> pixel_of(const OGRFeature& feature) {
  const auto field = [&](const char* name) {
    const int index = feature.GetFieldIndex(name);
    return index >= 0 && feature.IsFieldSetAndNotNull(index) ? index : -1;
  };
  if (field("column") >= 0 && field("row") >= 0)
    return Point{feature.GetFieldAsDouble("column"), feature.GetFieldAsDouble("row")};
  int count = 0;
  const double* centred = field("ji") >= 0 ? feature.GetFieldAsDoubleList("ji", &count) : nullptr;
  if (count == 2) return Point{centred[0] + 0.5, centred[1] + 0.5};
  return std::nullopt;
}

std::vector<ControlPoint> from_features(const std::string& path) {
  const Dataset dataset = open_dataset(path, GDAL_OF_RASTER | GDAL_OF_VECTOR);
  OGRLayer& layer = choose_layer(*dataset, "", "Save the control points as a file of their own.");
  const OGRSpatialReference* crs = layer.GetSpatialRef();
  const Reprojection to_degrees(crs != nullptr ? wkt_of(*crs) : geographic_crs(), geographic_crs());
  std::vector<ControlPoint> points;
  for (const auto& feature : layer) {
    const OGRGeometry* geometry = feature->GetGeometryRef();
    const std::optional<Point> pixel = pixel_of(*feature);
    if (geometry == nullptr || wkbFlatten(geometry->getGeometryType()) != wkbPoint || !pixel) {
      throw InputError("Feature {} of {} is not a point with the fields column and row.", points.size() + 1, path);
    }
    const OGRPoint& point = *geometry->toPoint();
    // GIS programs write 0 for a height that nobody gave.
    points.push_back({*pixel, to_degrees.forward({point.getX(), point.getY()}),
                      point.getZ() != 0 ? std::optional(point.getZ()) : std::nullopt});
  }
  return points;
}

}  // namespace

std::vector<ControlPoint> read_control_points(const std::string& path) {
  const std::vector<ControlPoint> points = is_table(path) ? from_table(path) : from_features(path);
  if (points.empty()) throw InputError("{} holds no control point.", path);
  return points;
}

}  // namespace cropmap::io
