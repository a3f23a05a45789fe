#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "postprocess/class_areas.h"

// Olofsson et al. (2014), for a random sample that is stratified by the map's classes.
namespace cropmap::postprocess {

/// The class values at one sample point.
struct Check {
  int mapped = 0;
  int reference = 0;
};

struct Estimate {
  double value = 0;
  /// Half the width of the 95% interval.
  std::optional<double> margin{};
};

struct ClassEstimate {
  Estimate area;
  std::optional<Estimate> users_accuracy{};
  std::optional<Estimate> producers_accuracy{};
};

struct AreaEstimate {
  /// For each class that is mapped or found. Empty if much of the map has no point at all.
  std::map<int, ClassEstimate> classes;
  Estimate overall_accuracy;
  /// The mapped classes with under two points, whose variance is unknown. While they are a small share of the map,
  /// each margin is widened by all their area. Beyond that there are no margins.
  std::vector<int> thin_strata;
};

AreaEstimate estimate_areas(const ClassCovers& covers, std::span<const Check> checks);

}  // namespace cropmap::postprocess
