#pragma once

#include "core/progress.h"
#include "io/class_raster.h"
#include "pipeline/job.h"

namespace cropmap::pipeline {

struct SampleOptions {
  io::ClassRasterOptions map;
  /// In all, and for each class at least. What has no value is chosen from the other and the number of classes.
  std::optional<int> points;
  std::optional<int> per_class;
  std::uint64_t seed = 0;
  OutputOptions output;
};

Report sample(const SampleOptions& options, Progress& progress);

}  // namespace cropmap::pipeline
