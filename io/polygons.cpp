#include "io/polygons.h"

#include <cpl_quad_tree.h>
#include <gdal_alg.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/label_readers.h"

namespace cropmap::io {
namespace {

/// Moves a geometry from map coordinates to a grid's pixel coordinates.
class ToPixels final : public OGRDefaultGeometryVisitor {
 public:
  explicit ToPixels(const Affine& inverse) : inverse_(inverse) {}
  using OGRDefaultGeometryVisitor::visit;
  void visit(OGRPoint* point) override {
    const Point pixel = inverse_({point->getX(), point->getY()});
    point->setX(pixel.x);
    point->setY(pixel.y);
  }

 private:
  Affine inverse_;
};

class BurntPolygons final : public Source {
 public:
  BurntPolygons(SourceInfo info, std::vector<Outline> outlines)
      : Source(std::move(info)), polygons_(std::move(outlines)) {
    const CPLRectObj extent = rectangle(grid().window());
    index_.reset(CPLQuadTreeCreate(&extent, nullptr));
    for (Outline& polygon : polygons_) {
      const CPLRectObj box = rectangle(polygon.touched);
      CPLQuadTreeInsertWithBounds(index_.get(), &polygon, &box);
    }
  }

 private:
  static CPLRectObj rectangle(const Window& window) {
    return {1.0 * window.x, 1.0 * window.y, 1.0 * window.right(), 1.0 * window.bottom()};
  }

  std::vector<const Outline*> polygons_near(const Window& window) const {
    const CPLRectObj box = rectangle(window);
    int count = 0;
    void** found = CPLQuadTreeSearch(index_.get(), &box, &count);
    std::vector<const Outline*> near(count);
    std::transform(found, found + count, near.begin(), [](void* item) { return static_cast<const Outline*>(item); });
    CPLFree(static_cast<void*>(found));
    std::ranges::sort(near);
    return near;
  }

  Block read_inside(const Window& window) const override {
    Block block(window, 1);
    std::vector<OGRGeometryH> outlines;
    std::vector<double> codes;
    for (const Outline* polygon : polygons_near(window)) {
      outlines.push_back(OGRGeometry::ToHandle(polygon->shape.get()));
      codes.push_back(polygon->code);
    }
    if (outlines.empty()) return block;

    const Dataset canvas(driver("MEM").Create("", window.width, window.height, 1, GDT_Float32, nullptr));
    const auto to_canvas = [](void* origin, int /*inverse*/, int count, double* x, double* y, double* /*z*/,
                              int* done) {
      for (int i = 0; i < count; ++i) {
        x[i] -= static_cast<Window*>(origin)->x;
        y[i] -= static_cast<Window*>(origin)->y;
        done[i] = 1;
      }
      return 1;
    };
    const int band = 1;
    if (GDALRasterizeGeometries(canvas.get(), 1, &band, static_cast<int>(outlines.size()), outlines.data(), to_canvas,
                                &block.window, codes.data(), nullptr, nullptr, nullptr) != CE_None ||
        canvas->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, window.width, window.height, block.values.data(),
                                           window.width, window.height, GDT_Float32, 0, 0) != CE_None) {
      throw Error("Could not rasterise {}: {}", info().name, gdal_message());
    }
    std::ranges::transform(block.values, block.valid.begin(), [](float code) { return code != 0; });
    return block;
  }

  std::vector<Outline> polygons_;
  std::unique_ptr<CPLQuadTree, decltype(&CPLQuadTreeDestroy)> index_{nullptr, CPLQuadTreeDestroy};
};

}  // namespace

OGRLayer& choose_layer(GDALDataset& dataset, const std::string& wanted, const char* advice) {
  std::vector<OGRLayer*> layers;
  std::vector<std::string> names;
  for (int index = 0; index < dataset.GetLayerCount(); ++index) {
    const OGRLayer* layer = dataset.GetLayer(index);
    if (layer->GetGeomType() == wkbNone) continue;
    names.emplace_back(layer->GetName());
    if (wanted.empty() || lower_case(wanted) == lower_case(layer->GetName())) layers.push_back(dataset.GetLayer(index));
  }
  if (layers.size() == 1) return *layers.front();
  if (names.empty()) throw InputError("{} holds no geometry.", dataset.GetDescription());
  throw InputError("{} has the layers {}. {}", dataset.GetDescription(), listed(names), advice);
}

int field_named(const OGRLayer& layer, const std::string& name, const std::string& path) {
  if (const int index = layer.GetLayerDefn()->GetFieldIndex(name.c_str()); index >= 0) return index;
  std::vector<std::string> names;
  for (const OGRFieldDefn* field : layer.GetLayerDefn()->GetFields()) names.emplace_back(field->GetNameRef());
  throw InputError("{} has no field '{}'. Its fields are: {}.", path, name, listed(names));
}

std::string require_utf8(std::string text, const std::string& path) {
  if (CPLIsUTF8(text.c_str(), -1) != 0) return text;
  throw InputError("The text in {} is not UTF-8. Name its encoding, such as GBK, in a .cpg file beside it.", path);
}

void for_each_feature(GDALDataset& dataset, OGRLayer& layer, const std::function<void(const OGRFeature&)>& visit) {
  layer.ResetReading();
  for (CPLErrorReset(); const OGRFeatureUniquePtr feature{layer.GetNextFeature()}; CPLErrorReset()) {
    if (CPLGetLastErrorType() == CE_Failure) break;
    throw_if_stop_requested();
    visit(*feature);
  }
  if (CPLGetLastErrorType() == CE_Failure)
    throw InputError("{} is truncated or damaged: {}", dataset.GetDescription(), gdal_message());
}

std::unique_ptr<OGRMultiPolygon> polygons_of(const OGRGeometry* geometry) {
  if (geometry == nullptr) return nullptr;
  struct Collector : OGRDefaultConstGeometryVisitor {
    std::unique_ptr<OGRMultiPolygon> found = std::make_unique<OGRMultiPolygon>();
    using OGRDefaultConstGeometryVisitor::visit;
    void visit(const OGRPolygon* polygon) override {
      if (polygon->IsEmpty() == 0) found->addGeometry(polygon);
    }
  } collector;
  const std::unique_ptr<OGRGeometry> straight(geometry->hasCurveGeometry() != 0 ? geometry->getLinearGeometry()
                                                                                : nullptr);
  (straight ? straight.get() : geometry)->accept(&collector);
  return collector.found->IsEmpty() != 0 ? nullptr : std::move(collector.found);
}

void densify(OGRGeometry& shape, const OGRSpatialReference& crs) {
  OGREnvelope box;
  shape.getEnvelope(&box);
  const double shortest = crs.IsGeographic() != 0 ? 0.005 : 500;
  shape.segmentize(std::max({shortest, (box.MaxX - box.MinX) / 1000, (box.MaxY - box.MinY) / 1000}));
}

OutlinePlacer::OutlinePlacer(const OGRLayer& layer, const std::string& path, const SourceInfo& scene,
                             Progress& progress)
    : grid_(scene.grid), to_pixels_(grid_.transform.inverse()) {
  const OGRSpatialReference* crs = layer.GetSpatialRef();
  const bool known = crs != nullptr && crs->IsLocal() == 0;
  if (!needs_reprojection(path, known ? wkt_of(*crs) : "", scene, progress)) return;
  const OGRSpatialReference target = spatial_reference(scene.grid.crs);
  to_scene_crs_.reset(OGRCreateCoordinateTransformation(crs, &target));
  if (!to_scene_crs_) throw InputError("{} cannot be brought to the scene's CRS: {}", path, gdal_message());

  Box box;
  for (const Point corner : lattice_over(grid_.window().grown(1 + (std::max(grid_.width, grid_.height) / 10)), 2))
    box.add(grid_.transform(corner));
  const std::unique_ptr<OGRCoordinateTransformation> back(to_scene_crs_->GetInverse());
  OGREnvelope found;
  // A world map's corners may have no place in the other CRS, so only a scene's own are trusted.
  const bool is_regional = grid_.resolution().value_or(0) * std::max(grid_.width, grid_.height) < 3e6;
  if (!is_regional || !back ||
      back->TransformBounds(box.low.x, box.low.y, box.high.x, box.high.y, &found.MinX, &found.MinY, &found.MaxX,
                            &found.MaxY, 21) == 0)
    return;
  if (found.MaxX < found.MinX) found.MaxX += 360;
  surroundings_ = found;
}

/// The far side of the globe can come out torn across the scene, as Brazil does in China's UTM zones.
bool OutlinePlacer::is_far_off(const OGRPolygon& polygon) const {
  if (surroundings_.IsInit() == 0) return false;
  OGREnvelope box;
  polygon.getEnvelope(&box);
  const double turn = to_scene_crs_->GetSourceCS()->IsGeographic() != 0 ? 360 : 0;
  const auto meets = [&](double shift) {
    return box.MinX + shift <= surroundings_.MaxX && box.MaxX + shift >= surroundings_.MinX;
  };
  return box.MinY > surroundings_.MaxY || box.MaxY < surroundings_.MinY || !(meets(0) || meets(turn) || meets(-turn));
}

Outline OutlinePlacer::place(std::unique_ptr<OGRMultiPolygon> shape) const {
  if (shape && to_scene_crs_) {
    for (int index = shape->getNumGeometries() - 1; index >= 0; --index) {
      if (is_far_off(*shape->getGeometryRef(index))) shape->removeGeometry(index);
    }
    densify(*shape, *to_scene_crs_->GetSourceCS());
  }
  if (!shape || (to_scene_crs_ && shape->transform(to_scene_crs_.get()) != OGRERR_NONE)) return {std::move(shape), {}};
  ToPixels to_pixels(to_pixels_);
  shape->accept(&to_pixels);
  OGREnvelope box;
  shape->getEnvelope(&box);
  return {std::move(shape), touched_pixels(box, grid_)};
}

Point OutlinePlacer::place(Point point) const {
  if (to_scene_crs_ && to_scene_crs_->Transform(1, &point.x, &point.y) == 0) return {NAN, NAN};
  return to_pixels_(point);
}

void read_outlines(GDALDataset& dataset, OGRLayer& layer, const SourceInfo& scene, Progress& progress,
                   const std::function<void(const OGRFeature&, Outline)>& visit) {
  const OutlinePlacer placer(layer, dataset.GetDescription(), scene, progress);
  for_each_feature(dataset, layer, [&](const OGRFeature& feature) {
    visit(feature, placer.place(polygons_of(feature.GetGeometryRef())));
  });
}

Region burn(SourceInfo info, std::vector<Outline> outlines) {
  Box all;
  for (const Outline& outline : outlines) all.add(outline.touched);
  return {std::make_shared<BurntPolygons>(std::move(info), std::move(outlines)), all.window()};
}

}  // namespace cropmap::io
