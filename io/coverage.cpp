#include "io/coverage.h"

#include "core/error.h"
#include "core/pixel_areas.h"
#include "io/crs.h"
#include "io/gdal.h"
#include "io/polygons.h"

namespace cropmap::io {
namespace {

using Shape = std::unique_ptr<OGRGeometry>;

std::unique_ptr<OGRPolygon> polygon_of(const Footprint& footprint) {
  OGRLinearRing ring;
  for (const Point corner : footprint) ring.addPoint(corner.x, corner.y);
  ring.closeRings();
  auto polygon = std::make_unique<OGRPolygon>();
  polygon->addRing(&ring);
  return polygon;
}

double hectares_of(const OGRPolygon& polygon) {
  const OGRSpatialReference degrees = spatial_reference(geographic_crs());
  return polygon.get_GeodesicArea(&degrees) / kSquareMetresPerHectare;
}

Shape checked(OGRGeometry* result) {
  if (result == nullptr) throw Error("Could not work out the coverage: {}", gdal_message());
  return Shape(result);
}

/// In degrees; null for a raster, or without a CRS.
Shape read_union(const std::string& path, const std::string& layer_name) {
  const Dataset dataset = open_dataset(path, GDAL_OF_RASTER | GDAL_OF_VECTOR);
  if (dataset->GetRasterCount() > 0) return nullptr;
  OGRLayer& layer = choose_layer(*dataset, layer_name, "Save the one that is meant as a file of its own.");
  const OGRSpatialReference* crs = layer.GetSpatialRef();
  if (crs == nullptr || crs->IsLocal() != 0) return nullptr;
  const OGRSpatialReference degrees = spatial_reference(geographic_crs());
  const std::unique_ptr<OGRCoordinateTransformation> to_degrees(OGRCreateCoordinateTransformation(crs, &degrees));
  OGRGeometryCollection all;
  for_each_feature(*dataset, layer, [&](const OGRFeature& feature) {
    const auto shape = polygons_of(feature.GetGeometryRef());
    if (!shape || !to_degrees) return;
    densify(*shape, *crs);
    if (shape->transform(to_degrees.get()) == OGRERR_NONE) all.addGeometry(checked(shape->MakeValid()));
  });
  return all.IsEmpty() != 0 ? nullptr : checked(all.UnaryUnion());
}

}  // namespace

double hectares_of(const Footprint& footprint) { return footprint.empty() ? 0 : hectares_of(*polygon_of(footprint)); }

std::vector<bool> reach_polygons(const std::vector<Footprint>& footprints, const std::string& path) {
  // Hills and the sensor model's bias move a scene from where its header puts it.
  constexpr double kSlackDegrees = 0.01;
  const Shape polygons = read_union(path, "");
  std::vector<bool> reaching;
  reaching.reserve(footprints.size());
  for (const Footprint& footprint : footprints)
    reaching.push_back(!polygons || footprint.empty() ||
                       polygons->Distance(polygon_of(footprint).get()) < kSlackDegrees);
  return reaching;
}

std::vector<Gap> gaps_between(const std::vector<Footprint>& footprints, const std::string& path,
                              const std::string& layer) {
  OGRGeometryCollection all;
  for (const Footprint& footprint : footprints) {
    if (!footprint.empty()) all.addGeometry(checked(polygon_of(footprint)->MakeValid()));
  }
  const Shape covered = checked(all.UnaryUnion());
  Shape wanted = path.empty() ? nullptr : read_union(path, layer);
  if (!wanted) {
    const auto islands = polygons_of(covered.get());
    if (!islands) return {};
    OGRMultiPolygon filled;
    for (OGRPolygon* island : *islands) {
      OGRPolygon outline;
      outline.addRing(island->getExteriorRing());
      filled.addGeometry(&outline);
    }
    wanted = checked(filled.UnaryUnion());
  }
  const auto uncovered = polygons_of(checked(wanted->Difference(covered.get())).get());
  if (!uncovered) return {};
  std::vector<Gap> gaps;
  for (const OGRPolygon* polygon : *uncovered) {
    // GDAL refuses to fill an empty point.
    OGRPoint inside(0, 0);
    if (polygon->PointOnSurface(&inside) == OGRERR_NONE)
      gaps.push_back({hectares_of(*polygon), {inside.getX(), inside.getY()}});
  }
  std::ranges::sort(gaps, std::greater{}, &Gap::hectares);
  return gaps;
}

}  // namespace cropmap::io
