#pragma once

#include <optional>
#include <vector>

#include "core/field.h"
#include "io/class_raster.h"
#include "io/points.h"
#include "pipeline/job.h"
#include "postprocess/area_estimate.h"

// Points whose true class somebody has found, held against a map.
namespace cropmap::pipeline {

struct PointOptions {
  std::string path;
  io::LabelOptions labels;
  /// The user vouches that they are a random sample, simple or stratified by this map's classes.
  bool stratified = false;
};

struct ReferencePoint {
  io::LabelledPoint found;
  Corner pixel;
  int reference = 0;
};

struct ReferencePoints {
  /// Those that have a label and lie on the grid.
  std::vector<ReferencePoint> list;
  std::vector<std::filesystem::path> files;
};

/// A label is a name, a value or a label of a class of `legend`. If the legend is not `closed`, any whole number is a
/// class too.
ReferencePoints read_reference_points(const PointOptions& options, const SourceInfo& map, const Legend& legend,
                                      bool closed, Progress& progress);

/// The areas of a whole map, which is read only if they are asked for.
class Census {
 public:
  Census(const io::ClassRaster& map, const PixelAreas& areas, Progress& progress)
      : map_(map), areas_(areas), progress_(progress) {}

  const postprocess::ClassAreas& get() {
    return measured_ ? *measured_ : measured_.emplace(postprocess::measure_classes(map_, areas_, progress_));
  }

 private:
  const io::ClassRaster& map_;
  const PixelAreas& areas_;
  Progress& progress_;
  std::optional<postprocess::ClassAreas> measured_;
};

struct PointChecks {
  /// Side by side, for the points on observed ground.
  std::vector<Point> places;
  std::vector<postprocess::Check> checks;
  std::vector<int> confidences;
  /// Only a random sample of this very map has these.
  std::optional<postprocess::ClassCovers> strata;
  std::vector<std::filesystem::path> files;
};

PointChecks check_points(const PointOptions& options, const io::ClassRaster& map, Census& census, Progress& progress);

/// As `report_scores`. The points of a sample are weighted by the ground that each stands for.
Report report_point_scores(const PointChecks& points, const io::ClassRaster& map);

/// The classes of the map's legend, and any other `values`, in order of value.
Legend legend_with(const io::ClassRaster& map, const std::vector<int>& values);

}  // namespace cropmap::pipeline
