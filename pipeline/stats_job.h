#pragma once

#include "io/zones.h"
#include "pipeline/analysis/point_checks.h"

namespace cropmap::pipeline {

/// Paths are empty for what is not wanted.
struct StatsOptions {
  io::ClassRasterOptions map;
  io::ZoneOptions zones;
  PointOptions reference;
  bool in_pixels = false;
  OutputOptions output;
  /// Whether the report has a row for each zone.
  bool report_zones = false;
};

Report stats(const StatsOptions& options, Progress& progress);

}  // namespace cropmap::pipeline
