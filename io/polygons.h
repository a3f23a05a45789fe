#pragma once

#include <ogrsf_frmts.h>

#include <functional>

#include "core/progress.h"
#include "core/region.h"
#include "io/gdal.h"

// Users' polygons on a scene's grid: for labels, boundaries, masks and panels.
namespace cropmap::io {

/// The layer called `wanted`, or the only one with geometry. `advice` ends the message if that does not settle it.
OGRLayer& choose_layer(GDALDataset& dataset, const std::string& wanted, const char* advice);

/// The index of a field, in any letter case. Throws an InputError that lists the fields of the file at `path`.
int field_named(const OGRLayer& layer, const std::string& name, const std::string& path);

/// Returns `text`, which comes from the file at `path`, or throws an InputError.
std::string require_utf8(std::string text, const std::string& path);

/// Throws an InputError if the file turns out to be damaged.
void for_each_feature(GDALDataset& dataset, OGRLayer& layer, const std::function<void(const OGRFeature&)>& visit);

/// The polygons within any geometry, with curves made straight; null if there are none.
std::unique_ptr<OGRMultiPolygon> polygons_of(const OGRGeometry* geometry);

/// Adds vertices along long sides, which are straight in `crs` and bent in any other.
void densify(OGRGeometry& shape, const OGRSpatialReference& crs);

struct Outline {
  /// In the scene's pixel coordinates.
  std::unique_ptr<OGRMultiPolygon> shape;
  /// The scene's pixels that it may cover; empty if it lies elsewhere.
  Window touched;
  /// What `burn` writes. Not 0.
  int code = 1;
};

/// Brings a layer's geometry to a scene's pixel coordinates.
class OutlinePlacer {
 public:
  OutlinePlacer(const OGRLayer& layer, const std::string& path, const SourceInfo& scene, Progress& progress);

  /// `shape` may be null. Polygons of it that lie far off in another CRS are left out.
  Outline place(std::unique_ptr<OGRMultiPolygon> shape) const;
  /// Not finite if it has no place in the scene's CRS.
  Point place(Point point) const;

 private:
  bool is_far_off(const OGRPolygon& polygon) const;

  const Grid& grid_;
  Affine to_pixels_;
  /// Null if the two share a CRS.
  std::unique_ptr<OGRCoordinateTransformation> to_scene_crs_;
  /// The scene and some ground around it in the layer's CRS, if that could be found.
  OGREnvelope surroundings_;
};

/// Calls `visit` for each feature. The shape is null if it has no polygon.
void read_outlines(GDALDataset& dataset, OGRLayer& layer, const SourceInfo& scene, Progress& progress,
                   const std::function<void(const OGRFeature&, Outline)>& visit);

/// One band with the code of the last polygon over each pixel's centre, valid where there is one.
Region burn(SourceInfo info, std::vector<Outline> outlines);

}  // namespace cropmap::io
