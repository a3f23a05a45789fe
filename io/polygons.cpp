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
  explicit ToPixels(const Grid& grid) : inverse_(grid.transform.inverse()) {}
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

/// The polygons within any geometry, with curves made straight; null if there are none.
std::unique_ptr<OGRGeometry> polygons_of(const OGRGeometry* geometry) {
  if (geometry == nullptr) return nullptr;
  struct Collector : OGRDefaultConstGeometryVisitor {
    std::unique_ptr<OGRMultiPolygon> found = std::make_unique<OGRMultiPolygon>();
    using OGRDefaultConstGeometryVisitor::visit;
    void visit(const OGRPolygon* polygon) override {
      if (polygon->IsEmpty() == 0) found->addGeometry(polygon);
    }
  } collector;
  const std::unique_ptr<OGRGeometry> straight(geometry->getLinearGeometry());
  if (straight) straight->accept(&collector);
  return collector.found->IsEmpty() != 0 ? nullptr : std::move(collector.found);
}

std::unique_ptr<OGRCoordinateTransformation> reprojection(OGRLayer& layer, const std::string& path,
                                                          const SourceInfo& scene, Progress& progress) {
  const OGRSpatialReference* crs = layer.GetSpatialRef();
  const bool known = crs != nullptr && crs->IsLocal() == 0;
  if (!needs_reprojection(path, known ? wkt_of(*crs) : "", scene, progress)) return nullptr;
  const OGRSpatialReference target = spatial_reference(scene.grid.crs);
  std::unique_ptr<OGRCoordinateTransformation> transformation(OGRCreateCoordinateTransformation(crs, &target));
  if (!transformation) throw InputError("{} cannot be brought to the scene's CRS: {}", path, gdal_message());
  return transformation;
}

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

void read_outlines(GDALDataset& dataset, OGRLayer& layer, const SourceInfo& scene, Progress& progress,
                   const std::function<void(const OGRFeature&, Outline)>& visit) {
  const std::string path = dataset.GetDescription();
  const auto to_scene_crs = reprojection(layer, path, scene, progress);
  ToPixels to_pixels(scene.grid);
  layer.ResetReading();
  for (CPLErrorReset(); const OGRFeatureUniquePtr feature{layer.GetNextFeature()}; CPLErrorReset()) {
    if (CPLGetLastErrorType() == CE_Failure) break;
    Outline outline{polygons_of(feature->GetGeometryRef()), {}};
    if (outline.shape && to_scene_crs) {
      // A long side that is straight in one CRS is bent in another.
      OGREnvelope box;
      outline.shape->getEnvelope(&box);
      const double shortest = layer.GetSpatialRef()->IsGeographic() != 0 ? 0.005 : 500;
      outline.shape->segmentize(std::max({shortest, (box.MaxX - box.MinX) / 1000, (box.MaxY - box.MinY) / 1000}));
    }
    if (outline.shape && (!to_scene_crs || outline.shape->transform(to_scene_crs.get()) == OGRERR_NONE)) {
      outline.shape->accept(&to_pixels);
      OGREnvelope box;
      outline.shape->getEnvelope(&box);
      outline.touched = touched_pixels(box, scene.grid);
    }
    visit(*feature, std::move(outline));
  }
  if (CPLGetLastErrorType() == CE_Failure) throw InputError("{} is truncated or damaged: {}", path, gdal_message());
}

Region burn(SourceInfo info, std::vector<Outline> outlines) {
  Box all;
  for (const Outline& outline : outlines) all.add(outline.touched);
  return {std::make_shared<BurntPolygons>(std::move(info), std::move(outlines)), all.window()};
}

}  // namespace cropmap::io
