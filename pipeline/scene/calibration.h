#pragma once

#include "pipeline/scene/geometry.h"
#include "preprocess/atmosphere.h"

namespace cropmap::pipeline {

/// How a raw delivery's counts become reflectance.
class Calibration {
 public:
  /// No value unless the inputs are a delivery that can be calibrated. Throws an InputError if they cannot, and
  /// reflectance is wanted.
  static std::optional<Calibration> of(const SceneInputs& inputs, const SceneGeometry& geometry,
                                       const RadiometryOptions& options, Report& report, Progress& progress);

  const std::vector<preprocess::Response>& to_top_of_atmosphere() const { return to_top_; }
  /// From counts. `overview` is of top-of-atmosphere reflectance, without clouds. Adds the step's name to `steps`.
  std::vector<preprocess::Response> to_surface(const Block& overview, std::optional<double> aerosol_depth,
                                               std::vector<std::string>& steps, Report& report,
                                               Progress& progress) const;

  const preprocess::Conditions& conditions() const { return conditions_; }
  /// Longitude and latitude.
  Point centre() const { return centre_; }

 private:
  std::vector<preprocess::Response> to_top_;
  preprocess::Conditions conditions_;
  Point centre_;
  bool has_table_ = false;
};

/// The lines that the panels in a file give for each band of `scene`.
std::vector<preprocess::Response> calibrate_by_panels(const std::string& path, const Source& scene, Report& report,
                                                      Progress& progress);

}  // namespace cropmap::pipeline
