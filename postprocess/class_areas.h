#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <string>

#include "core/pixel_areas.h"
#include "core/progress.h"
#include "core/runs.h"
#include "io/class_raster.h"

namespace cropmap::postprocess {

/// How much ground something covers. Pixels that a zone covers in part count in part.
struct Cover {
  double pixels = 0;
  /// In the unit of the PixelAreas that measured it.
  double area = 0;
  double confidence_sum = 0;

  Cover& operator+=(const Cover& other);
};

/// By class value, without the unobserved ground.
using ClassCovers = std::map<int, Cover>;

Cover total_of(const ClassCovers& covers);

/// Adds up a map's rows, in any order.
class ClassAreas {
 public:
  void add(int row, const RunRow& runs, const PixelAreas& areas);
  ClassAreas& operator+=(const ClassAreas& other);

  ClassCovers classes() const;
  Cover unobserved() const;
  /// Tells a map from any whose pixels differ, however they are stored.
  std::string fingerprint() const;

 private:
  boost::unordered_flat_map<int, Cover> covers_;
  std::uint64_t hash_ = 0;
};

ClassAreas measure_classes(const io::ClassRaster& map, const PixelAreas& areas, Progress& progress);

}  // namespace cropmap::postprocess
