#pragma once

#include "pipeline/scene/ground_level.h"
#include "pipeline/scene/inputs.h"

namespace cropmap::pipeline {

/// Where the images of one date lie, in the scene's CRS.
class SceneGeometry {
 public:
  /// `first_date` is null, or the image that this one is stacked on: it sets the CRS, and an RPC is matched to it.
  SceneGeometry(const SceneInputs& inputs, const GeometryOptions& options, const SourcePtr& first_date, Report& report,
                Progress& progress);

  PlacedImage place(const SourcePtr& image) const;
  /// `image` on `grid`, resampled unless it lies there already.
  SourcePtr on_grid(const SourcePtr& image, const Grid& grid) const;

  /// The finest image's own grid, or a north-up one around it if it needs projecting.
  const Grid& own_grid() const { return own_grid_; }
  Grid grid_at(Point metres) const;
  /// The side of an image's pixels on the ground, in the units of Grid::pixel_size.
  double resolution_of(const SourcePtr& image) const;

  /// Only for a scene with an RPC.
  const std::optional<GroundLevel>& ground() const { return ground_; }
  const std::vector<std::string>& steps() const { return steps_; }
  const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  void lay_out(const io::SatelliteCamera& camera);
  void remove_bias(const GeometryOptions& options, const SourcePtr& first_date, Report& report, Progress& progress);
  void correct_by_points(const std::string& path, Report& report, Progress& progress);
  bool correct_by_image(const SourcePtr& reference, Report& report, Progress& progress);
  double metres_per_unit() const;

  SourcePtr finest_;
  std::string crs_;
  std::optional<GroundLevel> ground_;
  /// Of the RPCs; empty if it is not known.
  Displacement bias_;
  Box footprint_;
  bool projected_anew_ = false;
  Grid own_grid_;
  std::vector<std::string> steps_;
  std::vector<std::filesystem::path> files_;
};

}  // namespace cropmap::pipeline
