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

struct Outline {
  /// In the scene's pixel coordinates.
  std::unique_ptr<OGRGeometry> shape;
  /// The scene's pixels that it may cover; empty if it lies elsewhere.
  Window touched;
  /// What `burn` writes. Not 0.
  int code = 1;
};

/// Calls `visit` for each feature. The shape is null if it has no polygon.
void read_outlines(GDALDataset& dataset, OGRLayer& layer, const SourceInfo& scene, Progress& progress,
                   const std::function<void(const OGRFeature&, Outline)>& visit);

/// One band with the code of the last polygon over each pixel's centre, valid where there is one.
Region burn(SourceInfo info, std::vector<Outline> outlines);

}  // namespace cropmap::io
