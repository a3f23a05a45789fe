#include <cpl_quad_tree.h>
#include <gdal_alg.h>
#include <ogrsf_frmts.h>

#include <algorithm>
#include <array>
#include <deque>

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
  explicit BurntPolygons(SourceInfo info) : Source(std::move(info)) {
    const CPLRectObj extent = rectangle(grid().window());
    index_.reset(CPLQuadTreeCreate(&extent, nullptr));
  }

  /// `outline` is in pixel coordinates. Where polygons overlap, the later one wins.
  void add(std::unique_ptr<OGRGeometry> outline, const Window& touched, int code) {
    const CPLRectObj box = rectangle(touched);
    polygons_.push_back({polygons_.size(), std::move(outline), code});
    CPLQuadTreeInsertWithBounds(index_.get(), &polygons_.back(), &box);
  }

 private:
  struct Polygon {
    std::size_t order;
    std::unique_ptr<OGRGeometry> outline;
    int code;
  };

  static CPLRectObj rectangle(const Window& window) {
    return {1.0 * window.x, 1.0 * window.y, 1.0 * window.right(), 1.0 * window.bottom()};
  }

  std::vector<const Polygon*> polygons_near(const Window& window) const {
    const CPLRectObj box = rectangle(window);
    int count = 0;
    void** found = CPLQuadTreeSearch(index_.get(), &box, &count);
    std::vector<const Polygon*> near(count);
    std::transform(found, found + count, near.begin(), [](void* item) { return static_cast<const Polygon*>(item); });
    CPLFree(static_cast<void*>(found));
    std::ranges::sort(near, {}, &Polygon::order);
    return near;
  }

  Block read_inside(const Window& window) const override {
    Block block(window, 1);
    std::vector<OGRGeometryH> outlines;
    std::vector<double> codes;
    for (const Polygon* polygon : polygons_near(window)) {
      outlines.push_back(OGRGeometry::ToHandle(polygon->outline.get()));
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

  std::deque<Polygon> polygons_;
  std::unique_ptr<CPLQuadTree, decltype(&CPLQuadTreeDestroy)> index_{nullptr, CPLQuadTreeDestroy};
};

OGRLayer& choose_layer(GDALDataset& dataset, const std::string& wanted) {
  std::vector<OGRLayer*> layers;
  std::vector<std::string> names;
  for (int index = 0; index < dataset.GetLayerCount(); ++index) {
    const OGRLayer* layer = dataset.GetLayer(index);
    if (layer->GetGeomType() == wkbNone) continue;
    names.emplace_back(layer->GetName());
    if (wanted.empty() || lower_case(wanted) == lower_case(layer->GetName())) layers.push_back(dataset.GetLayer(index));
  }
  if (layers.size() == 1) return *layers.front();
  if (names.empty()) throw InputError("{} holds no geometry, so it cannot serve as labels.", dataset.GetDescription());
  throw InputError("{} has the layers {}. Name one with --label-layer.", dataset.GetDescription(), listed(names));
}

/// The fields whose values the legend lists about as often as any; all of them if it lists none.
std::vector<std::string> fields_matching(OGRLayer& layer, std::vector<std::string> fields, const Legend& legend) {
  std::map<std::string, int> matches;
  int best = 0;
  int looked_at = 0;
  for (const auto& feature : layer) {
    if (legend.empty() || ++looked_at > 2000) break;
    for (const std::string& field : fields) {
      if (class_listing(legend, feature->GetFieldAsString(field.c_str()))) best = std::max(best, ++matches[field]);
    }
  }
  std::erase_if(fields, [&](const std::string& field) { return best > 0 && 2 * matches[field] <= best; });
  return fields;
}

/// No value if the layer has no attribute that could be a label.
std::optional<std::string> choose_field(OGRLayer& layer, const std::string& path, const std::string& wanted,
                                        const Legend& legend) {
  std::vector<std::string> fields;
  for (const OGRFieldDefn* field : layer.GetLayerDefn()->GetFields()) fields.emplace_back(field->GetNameRef());
  const auto find = [&](const std::string& name) { return std::ranges::find(fields, lower_case(name), lower_case); };
  if (!wanted.empty()) {
    if (find(wanted) != fields.end()) return *find(wanted);
    throw InputError("{} has no field '{}'. Its fields are: {}.", path, wanted, listed(fields));
  }
  for (const char* serial_number : {"id", "fid", "objectid"}) {
    if (find(serial_number) != fields.end()) fields.erase(find(serial_number));
  }
  if (fields.empty()) return std::nullopt;
  fields = fields_matching(layer, fields, legend);
  if (fields.size() == 1) return fields.front();
  for (const char* usual : {"class_name", "class", "label", "crop", "crop_type", "class_value"}) {
    if (find(usual) != fields.end()) return *find(usual);
  }
  throw InputError("Which field of {} holds the class? Give --label-field one of: {}.", path, listed(fields));
}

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
  const std::array<const char*, 2> format{"FORMAT=WKT2", nullptr};
  const bool known = crs != nullptr && crs->IsLocal() == 0;
  if (!needs_reprojection(path, known ? crs->exportToWkt(format.data()) : "", scene, progress)) return nullptr;
  const OGRSpatialReference target = spatial_reference(scene.grid.crs);
  std::unique_ptr<OGRCoordinateTransformation> transformation(OGRCreateCoordinateTransformation(crs, &target));
  if (!transformation) throw InputError("{} cannot be brought to the scene's CRS: {}", path, gdal_message());
  return transformation;
}

}  // namespace

Labels read_label_polygons(GDALDataset& dataset, const SourceInfo& scene, const LabelOptions& options,
                           const Legend& legend, Progress& progress) {
  const std::string path = dataset.GetDescription();
  OGRLayer& layer = choose_layer(dataset, options.layer);
  const std::optional<std::string> field = choose_field(layer, path, options.field, legend);
  if (field && options.field.empty()) progress.note(std::format("The labels come from the field '{}'.", *field));
  const auto to_scene_crs = reprojection(layer, path, scene, progress);

  const auto burnt = std::make_shared<BurntPolygons>(label_source_info(dataset, scene));
  Labels labels{burnt, {}, {}};
  std::map<std::string, int> codes;
  ToPixels to_pixels(scene.grid);
  OGREnvelope all;
  int unusable = 0;
  layer.ResetReading();
  for (CPLErrorReset(); const OGRFeatureUniquePtr feature{layer.GetNextFeature()}; CPLErrorReset()) {
    if (CPLGetLastErrorType() == CE_Failure) break;
    const std::string label = trimmed(field ? feature->GetFieldAsString(field->c_str()) : layer.GetName());
    std::unique_ptr<OGRGeometry> outline = polygons_of(feature->GetGeometryRef());
    if (!outline || label.empty()) {
      ++unusable;
      continue;
    }
    if (to_scene_crs && outline->transform(to_scene_crs.get()) != OGRERR_NONE) continue;
    outline->accept(&to_pixels);
    OGREnvelope box;
    outline->getEnvelope(&box);
    const Window touched = touched_pixels(box, scene.grid);
    if (touched.empty()) continue;
    if (CPLIsUTF8(label.c_str(), -1) == 0) {
      throw InputError("The labels in {} are not UTF-8. Name their encoding, such as GBK, in a .cpg file beside it.",
                       path);
    }
    all.Merge(box);
    const int code = codes.emplace(label, static_cast<int>(codes.size()) + 1).first->second;
    labels.meanings[code] = {label, ""};
    burnt->add(std::move(outline), touched, code);
  }
  if (CPLGetLastErrorType() == CE_Failure) throw InputError("{} is truncated or damaged: {}", path, gdal_message());
  if (unusable == layer.GetFeatureCount()) throw InputError("{} has no polygon with a label.", path);
  if (unusable > 0)
    progress.warn(std::format("Features of {} without a polygon or a label are left out: {}.", path, unusable));
  labels.bounds = touched_pixels(all, scene.grid);
  return labels;
}

}  // namespace cropmap::io
