#include "io/labels.h"

#include <algorithm>

#include "core/error.h"
#include "io/crs.h"
#include "io/label_readers.h"
#include "io/photo.h"
#include "io/photo_source.h"

namespace cropmap::io {

SourceInfo label_source_info(const std::string& name, std::vector<std::filesystem::path> files,
                             const SourceInfo& scene) {
  SourceInfo info;
  info.name = name;
  info.grid = scene.grid;
  info.bands = {{"label"}};
  info.files = std::move(files);
  return info;
}

SourceInfo label_source_info(GDALDataset& dataset, const SourceInfo& scene) {
  return label_source_info(dataset.GetDescription(), files_of(dataset), scene);
}

bool needs_reprojection(const std::string& path, const std::string& crs, const SourceInfo& scene, Progress& progress) {
  if (crs.empty() == scene.grid.crs.empty()) return !same_crs(crs, scene.grid.crs);
  progress.warn(std::format("{} has no CRS, so its coordinates are taken to be those of {}.",
                            crs.empty() ? path : scene.name, crs.empty() ? scene.name : path));
  return false;
}

Window touched_pixels(const OGREnvelope& box, const Grid& grid) {
  if (box.IsInit() == 0) return {};
  const auto within = [](double position, int length) {
    return static_cast<int>(std::clamp<double>(position, 0, length));
  };
  const int left = within(box.MinX, grid.width);
  const int top = within(box.MinY, grid.height);
  return grid.window().intersection(
      {left, top, within(box.MaxX + 1, grid.width) - left, within(box.MaxY + 1, grid.height) - top});
}

void refuse_as_elsewhere(const char* things, const std::string& path, const SourceInfo& scene) {
  const Point centre = scene.grid.transform(centre_of(scene.grid.window()));
  throw Elsewhere(
      "The {} in {} miss the image: none falls on {}, which lies around ({:.8g}, {:.8g}) in {}. Check that both "
      "cover the same ground and declare the right CRS.",
      things, path, scene.name, centre.x, centre.y, crs_name(scene.grid.crs));
}

// NOLINTNEXTLINE(misc-no-recursion): once, for the whole photo
Labels open_labels(const std::string& path, const SourceInfo& scene, const LabelOptions& options, const Legend& legend,
                   Progress& progress) {
  if (std::ranges::count(scene.steps, kShrunkStep) > 0)
    return shrunk_labels(
        open_labels(path, picture_info(scene.name, photo_extent(scene.name)), options, legend, progress), scene);
  // A picture may well show nothing to draw.
  if (is_labelme(path)) return read_labelme(path, scene, progress);
  const Dataset dataset = open_dataset(path, GDAL_OF_RASTER | GDAL_OF_VECTOR);
  Labels labels = dataset->GetRasterCount() > 0 && options.field.empty() && options.layer.empty()
                      ? read_label_raster(*dataset, scene, progress)
                      : read_label_polygons(*dataset, scene, options, legend, progress);
  if (labels.meanings.empty()) refuse_as_elsewhere("labels", path, scene);
  return labels;
}

}  // namespace cropmap::io
