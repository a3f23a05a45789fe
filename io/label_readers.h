#pragma once

#include "io/gdal.h"
#include "io/labels.h"
#include "io/polygons.h"

// The readers behind open_labels, whose parts also serve for other files that are laid over a scene.
namespace cropmap::io {

/// Leaves the meanings empty.
Labels place_label_raster(GDALDataset& dataset, const SourceInfo& scene, Progress& progress);
Labels read_label_raster(GDALDataset& dataset, const SourceInfo& scene, Progress& progress);
Labels read_label_polygons(GDALDataset& dataset, const SourceInfo& scene, const LabelOptions& options,
                           const Legend& legend, Progress& progress);

bool is_labelme(const std::string& path);
Labels read_labelme(const std::string& path, const SourceInfo& scene, Progress& progress);

/// Gives each label a code, and leaves out the outlines that miss the scene.
class LabelledOutlines {
 public:
  void add(const std::string& label, Outline outline);
  Labels burnt(SourceInfo info) &&;

 private:
  std::map<std::string, int> codes_;
  std::vector<Outline> outlines_;
};

/// The field `wanted`, or else the one that the legend or its name points to. No value if none could be a label.
std::optional<std::string> choose_label_field(OGRLayer& layer, const std::string& path, const std::string& wanted,
                                              const Legend& legend, Progress& progress);

/// With the dataset's name and files.
SourceInfo label_source_info(GDALDataset& dataset, const SourceInfo& scene);

/// Whether coordinates need transforming from the labels' CRS to the scene's. Warns if only one of them has a CRS.
bool needs_reprojection(const std::string& path, const std::string& crs, const SourceInfo& scene, Progress& progress);

/// The pixels of `grid` that a box in pixel coordinates touches.
Window touched_pixels(const OGREnvelope& box, const Grid& grid);

}  // namespace cropmap::io
