#include "io/region_file.h"

#include "core/error.h"
#include "io/label_readers.h"
#include "io/polygons.h"

namespace cropmap::io {

Region open_region(const std::string& path, const SourceInfo& scene, Progress& progress) {
  const Dataset dataset = open_dataset(path, GDAL_OF_RASTER | GDAL_OF_VECTOR);
  if (dataset->GetRasterCount() > 0) {
    const Labels marks = place_label_raster(*dataset, scene, progress);
    const auto non_zero = [codes = marks.codes](const Window& window) {
      Block block = codes->read(window);
      std::ranges::transform(block.values, block.valid.begin(), [](float value) { return value != 0; });
      return block;
    };
    return {make_source(marks.codes->info(), non_zero), marks.bounds};
  }
  OGRLayer& layer = choose_layer(*dataset, "", "Save the one that is meant as a file of its own.");
  std::vector<Outline> outlines;
  bool any_polygon = false;
  read_outlines(*dataset, layer, scene, progress, [&](const OGRFeature& /*feature*/, Outline outline) {
    any_polygon = any_polygon || outline.shape;
    if (!outline.touched.empty()) outlines.push_back(std::move(outline));
  });
  if (!any_polygon && layer.GetFeatureCount() > 0) throw InputError("{} has no polygon, only points or lines.", path);
  return burn(label_source_info(*dataset, scene), std::move(outlines));
}

SourcePtr open_parcels(const std::string& path, const SourceInfo& scene, const Window& wanted, Progress& progress) {
  const Dataset dataset = open_dataset(path, GDAL_OF_VECTOR);
  std::vector<Outline> outlines;
  read_outlines(*dataset, choose_layer(*dataset, "", "Save the parcels as a file of their own."), scene, progress,
                [&](const OGRFeature& /*feature*/, Outline outline) {
                  outline.code = static_cast<int>(outlines.size()) + 1;
                  if (!outline.touched.intersection(wanted).empty()) outlines.push_back(std::move(outline));
                });
  if (outlines.empty()) refuse_as_elsewhere("parcels", path, scene);
  return burn(label_source_info(*dataset, scene), std::move(outlines)).inside;
}

void check_opens(const std::string& path) { open_dataset(path, GDAL_OF_RASTER | GDAL_OF_VECTOR); }

}  // namespace cropmap::io
