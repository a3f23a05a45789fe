#include "pipeline/scene.h"

#include "core/error.h"
#include "io/ground.h"
#include "preprocess/gram_schmidt.h"
#include "preprocess/resampled.h"

namespace cropmap::pipeline {
namespace {

void check_pair(const SourceInfo& colours, const SourceInfo& pan) {
  if (pan.bands.size() != 1) {
    throw InputError("{} has {} bands, and --pan takes one. Are the two files swapped?", pan.name, pan.bands.size());
  }
  for (const SourceInfo* info : {&colours, &pan}) {
    if (!info->grid.georeferenced()) throw InputError("{} is not map-projected, which sharpening needs.", info->name);
  }
  if (!io::same_crs(colours.grid.crs, pan.grid.crs)) {
    throw InputError("{} is in {} and {} in {}. Warp one to the other's CRS.", colours.name,
                     io::crs_name(colours.grid.crs), pan.name, io::crs_name(pan.grid.crs));
  }
  if (std::abs(pan.grid.transform.determinant()) > 1.01 * std::abs(colours.grid.transform.determinant())) {
    throw InputError("{} has larger pixels than {}, so it cannot sharpen it.", pan.name, colours.name);
  }
}

}  // namespace

SourcePtr open_scene(const SceneOptions& options, Progress& progress) {
  SourcePtr scene = io::open_raster(options.path, options.raster, progress);
  if (!options.pan.empty()) {
    const SourcePtr pan = io::open_raster(options.pan, {}, progress);
    check_pair(scene->info(), pan->info());
    scene = preprocess::sharpened(scene, pan, preprocess::fit_sharpening(scene, pan));
  }
  if (options.resolution) {
    scene = preprocess::resampled(scene, scene->grid().with_pixel_size({*options.resolution, *options.resolution}));
  }
  return scene;
}

}  // namespace cropmap::pipeline
