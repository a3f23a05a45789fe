#include "pipeline/scene/options.h"

namespace cropmap::pipeline {

SceneOptions SceneOptions::for_another(std::string other_path) const {
  SceneOptions other = *this;
  other.path = std::move(other_path);
  other.later_dates.clear();
  other.raster.date.clear();
  other.geometry.control_points.clear();
  other.radiometry.gains.clear();
  other.radiometry.aerosol_depth.reset();
  other.radiometry.panels.clear();
  other.clouds.mask.clear();
  other.clouds.most_percent.reset();
  other.fusion.pan.clear();
  return other;
}

std::vector<std::filesystem::path> SceneOptions::named_files() const {
  std::vector<std::filesystem::path> files{path,
                                           camera,
                                           geometry.dem,
                                           geometry.control_points,
                                           geometry.reference_image,
                                           radiometry.calibration_table,
                                           radiometry.panels,
                                           clouds.mask,
                                           fusion.pan,
                                           clip};
  files.insert(files.end(), later_dates.begin(), later_dates.end());
  std::erase(files, "");
  return files;
}

}  // namespace cropmap::pipeline
