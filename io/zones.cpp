#include "io/zones.h"

#include <oneapi/tbb/parallel_for.h>

#include <atomic>
#include <unordered_map>

#include "core/error.h"
#include "core/text.h"
#include "io/crs.h"
#include "io/label_readers.h"
#include "io/polygons.h"
#include "io/validity.h"

namespace cropmap::io {
namespace {

using Shape = std::unique_ptr<OGRMultiPolygon>;

/// In place of a field, for the feature's number.
constexpr int kNumber = -1;

Column column_of(const OGRFieldDefn& field) {
  switch (field.GetType()) {
    case OFTInteger:
      return {field.GetNameRef(), Column::Type::integer};
    case OFTInteger64:
      return {field.GetNameRef(), Column::Type::long_integer};
    case OFTReal:
      return {field.GetNameRef(), Column::Type::real};
    default:
      return {field.GetNameRef(), Column::Type::text};
  }
}

class ZoneReader {
 public:
  ZoneReader(const ZoneOptions& options, bool for_joining)
      : path_(options.path),
        dataset_(open_dataset(path_, GDAL_OF_RASTER | GDAL_OF_VECTOR)),
        layer_(choose_layer(*dataset_, options.layer, "Name one with --zone-layer.")),
        for_joining_(for_joining),
        all_whole_areas_(options.all_whole_areas) {
    const bool by_number =
        options.key_field.empty() || lower_case(options.key_field) == lower_case(layer_.GetFIDColumn());
    add_field(by_number ? kNumber : field_named(layer_, options.key_field, path_));
    if (!options.declared_field.empty()) add_field(field_named(layer_, options.declared_field, path_));
    for (int field = 0; for_joining && field < layer_.GetLayerDefn()->GetFieldCount(); ++field) {
      if (std::ranges::count(fields_, field) == 0) add_field(field);
    }
    zones_.files = files_of(*dataset_);
    if (const OGRSpatialReference* crs = layer_.GetSpatialRef()) zones_.crs = wkt_of(*crs);
  }

  Zones read(const SourceInfo& map, bool in_metres, Progress& progress) {
    for_each_feature(*dataset_, layer_, [&](const OGRFeature& feature) { add(feature); });
    if (const std::size_t mended = mend_all(); mended > 0)
      progress.warn(std::format("Zones of {} whose polygons are invalid, and were mended: {}.", path_, mended));
    const auto empty = static_cast<std::size_t>(std::ranges::count(shapes_, Shape()));
    if (empty == shapes_.size()) throw InputError("{} holds no polygon.", path_);
    if (empty > 0) progress.warn(std::format("Zones of {} that have no polygon, and so no area: {}.", path_, empty));

    const OutlinePlacer placer(layer_, path_, map, progress);
    to_equal_area_ = equal_area_around(map);
    for (std::size_t index = 0; index < shapes_.size(); ++index) {
      if (shapes_[index]) place(std::move(shapes_[index]), placer, map.grid, in_metres, zones_.list[index]);
    }
    const auto elsewhere = static_cast<std::size_t>(
        std::ranges::count_if(zones_.list, [](const Zone& zone) { return zone.parts.empty(); }));
    if (elsewhere == zones_.list.size()) refuse_as_elsewhere("zones", path_, map);
    if (elsewhere > empty)
      progress.warn(
          std::format("Zones of {} that lie off the map, and so are unobserved: {}.", path_, elsewhere - empty));
    return std::move(zones_);
  }

 private:
  void add_field(int field) {
    fields_.push_back(field);
    add_column(zones_.columns, field == kNumber ? Column{"zone", Column::Type::long_integer}
                                                : column_of(*layer_.GetLayerDefn()->GetFieldDefn(field)));
    require_utf8(zones_.columns.back().name, path_);
  }

  TableCell cell_of(const OGRFeature& feature, std::size_t column) const {
    const int field = fields_[column];
    if (field == kNumber) return std::int64_t{feature.GetFID()};
    if (!feature.IsFieldSetAndNotNull(field)) return {};
    const Column::Type type = zones_.columns[column].type;
    if (type == Column::Type::real) return feature.GetFieldAsDouble(field);
    if (type != Column::Type::text) return std::int64_t{feature.GetFieldAsInteger64(field)};
    return require_utf8(trimmed(feature.GetFieldAsString(field)), path_);
  }

  void add(const OGRFeature& feature) {
    TableRow attributes(fields_.size());
    for (std::size_t column = 0; column < fields_.size(); ++column) attributes[column] = cell_of(feature, column);
    Shape shape = polygons_of(feature.GetGeometryRef());
    const std::string key = fields_[0] == kNumber ? "" : cell_text(attributes[0]);
    const std::size_t index = key.empty() ? shapes_.size() : numbers_.emplace(key, shapes_.size()).first->second;
    if (index == shapes_.size()) {
      zones_.list.push_back({std::move(attributes)});
      shapes_.push_back(std::move(shape));
      further_shapes_.emplace_back();
      return;
    }
    // A zone of several features has only the attributes that they agree on.
    for (auto own = attributes.begin(); TableCell& cell : zones_.list[index].attributes) {
      if (cell != *own++) cell = {};
    }
    if (shape) further_shapes_[index].push_back(std::move(shape));
  }

  std::size_t mend_all() {
    std::atomic<std::size_t> mended = 0;
    tbb::parallel_for(std::size_t{0}, shapes_.size(), [&](std::size_t index) {
      Shape& shape = shapes_[index];
      if (shape && mend(shape)) ++mended;
      if (further_shapes_[index].empty()) return;
      OGRGeometryCollection all;
      if (shape) all.addGeometry(std::move(shape));
      for (Shape& further : further_shapes_[index]) {
        if (mend(further)) ++mended;
        if (further) all.addGeometry(std::move(further));
      }
      const std::unique_ptr<OGRGeometry> joined(all.UnaryUnion());
      if (!joined) throw InputError("The polygons of one zone of {} cannot be joined: {}", path_, gdal_message());
      shape = polygons_of(joined.get());
    });
    return mended;
  }

  std::unique_ptr<OGRCoordinateTransformation> equal_area_around(const SourceInfo& map) const {
    if (!is_on_earth(map.grid.crs)) return nullptr;
    const OGRSpatialReference of_map = spatial_reference(map.grid.crs);
    const Point centre =
        Reprojection(map.grid.crs, geographic_crs()).forward(map.grid.transform(centre_of(map.grid.window())));
    OGRSpatialReference equal_area = spatial_reference("");
    equal_area.CopyGeogCSFrom(&of_map);
    equal_area.SetLAEA(centre.y, centre.x, 0, 0);
    const OGRSpatialReference* own = layer_.GetSpatialRef();
    return std::unique_ptr<OGRCoordinateTransformation>(
        OGRCreateCoordinateTransformation(own != nullptr && own->IsLocal() == 0 ? own : &of_map, &equal_area));
  }

  void place(Shape shape, const OutlinePlacer& placer, const Grid& grid, bool in_metres, Zone& zone) const {
    shape->flattenTo2D();
    if (for_joining_) {
      zone.wkb.resize(shape->WkbSize());
      shape->exportToWkb(zone.wkb.data());
    }
    const Outline outline = placer.place(Shape(shape->clone()));
    OGREnvelope whole;
    for (const OGRPolygon* polygon : *outline.shape) {
      OGREnvelope box;
      polygon->getEnvelope(&box);
      whole.Merge(box);
      const Window touched = touched_pixels(box, grid);
      if (!outline.touched.empty() && !touched.empty()) zone.parts.push_back({touched, rings_of(*polygon)});
    }
    const bool all_placed = !zone.parts.empty() && outline.shape->getNumGeometries() == shape->getNumGeometries();
    if (!all_whole_areas_ && all_placed && whole.MinX >= 0 && whole.MinY >= 0 && whole.MaxX <= grid.width &&
        whole.MaxY <= grid.height)
      return;
    const double pixel_area = std::pow(grid.resolution().value_or(1), 2);
    if (!to_equal_area_ || (all_placed && !in_metres)) {
      zone.whole_area = outline.shape->get_Area() * (in_metres ? pixel_area : 1);
    } else {
      zone.whole_area = square_metres_of(*shape) / (in_metres ? 1 : pixel_area);
    }
  }

  /// GDAL's geodesic area is slow, and needed only where the projection fails: around the map's antipode.
  double square_metres_of(OGRMultiPolygon& shape) const {
    constexpr double kLargestPlain = 1e11;
    const OGRSpatialReference* crs = to_equal_area_->GetSourceCS();
    densify(shape, *crs);
    const Shape projected(shape.clone());
    if (projected->transform(to_equal_area_.get()) == OGRERR_NONE && projected->get_Area() < kLargestPlain)
      return projected->get_Area();
    return std::max(0.0, shape.get_GeodesicArea(crs));
  }

  static std::vector<std::vector<Point>> rings_of(const OGRPolygon& polygon) {
    std::vector<std::vector<Point>> rings;
    for (const OGRLinearRing* ring : polygon) {
      std::vector<Point>& points = rings.emplace_back(ring->getNumPoints());
      if (points.empty()) continue;
      ring->getPoints(&points[0].x, sizeof(Point), &points[0].y, sizeof(Point));
      // Rows count downwards, which mirrors what OGR calls clockwise.
      if ((ring->isClockwise() != 0) == (rings.size() == 1)) std::ranges::reverse(points);
    }
    return rings;
  }

  std::string path_;
  Dataset dataset_;
  OGRLayer& layer_;
  bool for_joining_;
  bool all_whole_areas_;
  std::unique_ptr<OGRCoordinateTransformation> to_equal_area_;
  std::vector<int> fields_;
  Zones zones_;
  std::unordered_map<std::string, std::size_t> numbers_;
  /// For each zone, those of its first feature and of any others.
  std::vector<Shape> shapes_;
  std::vector<std::vector<Shape>> further_shapes_;
};

}  // namespace

Zones read_zones(const ZoneOptions& options, const SourceInfo& map, bool in_metres, bool for_joining,
                 Progress& progress) {
  return ZoneReader(options, for_joining).read(map, in_metres, progress);
}

}  // namespace cropmap::io
