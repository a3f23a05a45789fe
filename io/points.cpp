#include "io/points.h"

#include "core/error.h"
#include "core/text.h"
#include "io/crs.h"
#include "io/csv.h"
#include "io/label_readers.h"
#include "io/polygons.h"

namespace cropmap::io {
namespace {

Dataset table_as_points(const std::string& path, const SourceInfo& map) {
  const std::vector<std::vector<std::string>> headers{
      {"longitude", "latitude"}, {"lon", "lat"}, {"long", "lat"}, {"lng", "lat"}, {"x", "y"}};
  const std::vector<CsvRecord> rows = read_csv_with_any(path, headers);
  if (rows.empty()) throw InputError("{} holds no point.", path);
  const std::vector<std::string>& axes = *std::ranges::find_if(
      headers, [&](const auto& names) { return rows[0].cells.contains(names[0]) && rows[0].cells.contains(names[1]); });

  Dataset dataset(driver("MEM").Create(path.c_str(), 0, 0, 0, GDT_Unknown, nullptr));
  const std::string wkt = axes[0] == "x" ? map.grid.crs : geographic_crs();
  const OGRSpatialReference crs = spatial_reference(wkt);
  OGRLayer& layer = *dataset->CreateLayer("points", wkt.empty() ? nullptr : &crs, wkbPoint);
  std::vector<std::string> columns;
  for (const auto& [name, text] : rows[0].cells) {
    if (name.empty() || std::ranges::count(axes, name) > 0) continue;
    const OGRFieldDefn field(squeezed(name) == squeezed(kMapIdField) ? kMapIdField : name.c_str(), OFTString);
    check_written(layer.CreateField(&field) == OGRERR_NONE, path);
    columns.push_back(name);
  }
  for (const CsvRecord& row : rows) {
    OGRFeature feature(layer.GetLayerDefn());
    for (int field = 0; const std::string& name : columns) feature.SetField(field++, row[name].c_str());
    feature.SetGeometry(std::make_unique<OGRPoint>(row.number(axes[0]), row.number(axes[1])));
    check_written(layer.CreateFeature(&feature) == OGRERR_NONE, path);
  }
  return dataset;
}

const OGRPoint* point_of(const OGRGeometry* geometry) {
  if (geometry == nullptr || geometry->IsEmpty() != 0) return nullptr;
  const OGRwkbGeometryType type = wkbFlatten(geometry->getGeometryType());
  if (type == wkbMultiPoint && geometry->toMultiPoint()->getNumGeometries() == 1)
    return geometry->toMultiPoint()->getGeometryRef(0);
  return type == wkbPoint ? geometry->toPoint() : nullptr;
}

}  // namespace

bool holds_points(const std::string& path, const LabelOptions& options) {
  if (is_table(path)) return true;
  if (is_labelme(path)) return false;
  const Dataset dataset = open_dataset(path, GDAL_OF_RASTER | GDAL_OF_VECTOR);
  if (dataset->GetRasterCount() > 0 && options.field.empty() && options.layer.empty()) return false;
  for (const auto& feature : choose_layer(*dataset, options.layer, "Name one with --label-layer.")) {
    if (feature->GetGeometryRef() != nullptr) return feature->GetGeometryRef()->getDimension() == 0;
  }
  return false;
}

Points read_points(const std::string& path, const SourceInfo& map, const LabelOptions& options, const Legend& legend,
                   Progress& progress) {
  const Dataset dataset =
      is_table(path) ? table_as_points(path, map) : open_dataset(path, GDAL_OF_RASTER | GDAL_OF_VECTOR);
  OGRLayer& layer = choose_layer(*dataset, options.layer, "Name one with --label-layer.");
  // A sample that has lost its references must not be scored against its own strata.
  const bool by_reference =
      std::ranges::any_of(std::array{kReferenceField, kStratumField, kMapIdField},
                          [&](const char* name) { return layer.GetLayerDefn()->GetFieldIndex(name) >= 0; });
  const std::optional<std::string> field = choose_label_field(
      layer, path, options.field.empty() && by_reference ? kReferenceField : options.field, legend, progress);
  if (!field) throw InputError("{} has no field for the class. Give it one named '{}'.", path, kReferenceField);

  const OutlinePlacer placer(layer, path, map, progress);
  Points points{{},
                is_table(path) ? std::vector<std::filesystem::path>{path} : files_of(*dataset),
                lower_case(*field) == kReferenceField};
  for_each_feature(*dataset, layer, [&](const OGRFeature& feature) {
    const auto text = [&](const char* name) {
      const int index = feature.GetFieldIndex(name);
      return index < 0 ? "" : require_utf8(trimmed(feature.GetFieldAsString(index)), path);
    };
    const OGRPoint* point = point_of(feature.GetGeometryRef());
    if (point == nullptr && feature.GetGeometryRef() != nullptr && feature.GetGeometryRef()->IsEmpty() == 0)
      throw InputError("Feature {} of {} is not one point.", feature.GetFID(), path);
    points.list.push_back({point != nullptr ? placer.place(Point{point->getX(), point->getY()}) : Point{NAN, NAN},
                           text(field->c_str()), text(kStratumField), text(kMapIdField)});
  });
  if (points.list.empty()) throw InputError("{} holds no point.", path);
  return points;
}

}  // namespace cropmap::io
