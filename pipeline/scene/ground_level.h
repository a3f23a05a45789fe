#pragma once

#include "core/placement.h"
#include "core/progress.h"
#include "io/crs.h"
#include "pipeline/job.h"
#include "pipeline/scene/options.h"

namespace cropmap::pipeline {

/// The ground onto which RPC images are projected: a DEM, or one height.
class GroundLevel {
 public:
  /// `image` has an RPC, and `crs` is the scene's. Adds to `report`.
  GroundLevel(const SourcePtr& image, const std::string& crs, const GeometryOptions& options, Report& report,
              Progress& progress);

  Placement placement_of(const Rpc& rpc) const;
  /// For a height above the ellipsoid at a longitude and latitude.
  double rise_of(Point place, double height) const { return height - base_height_(place); }
  /// Of the whole scene, roughly.
  double altitude() const { return altitude_; }
  const io::Reprojection& to_degrees() const { return to_degrees_; }
  const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  void drape(const SourcePtr& image, const Rpc& rpc, const std::string& crs, const GeometryOptions& options,
             Report& report, Progress& progress);
  void set_base(double height, bool above_ellipsoid, Point centre);

  io::Reprojection to_degrees_;
  double altitude_ = 0;
  /// Above the ellipsoid, at a longitude and latitude.
  std::function<double(Point)> base_height_ = [](Point) { return 0.0; };
  std::optional<Relief> relief_;
  std::vector<std::filesystem::path> files_;
};

/// For an image that is map-projected in any CRS, or, like the scene, in none.
Placement placement_in(const std::string& crs, const Grid& grid);

}  // namespace cropmap::pipeline
