#pragma once

#include "core/placement.h"
#include "core/progress.h"
#include "pipeline/job.h"
#include "pipeline/scene/options.h"

namespace cropmap::pipeline {

/// A multispectral image lined up with a panchromatic one, and how to sharpen it.
struct Fusion {
  PlacedImage colours;
  preprocess::Sharpening sharpening;
  bool coregistered = false;
  /// Of each band from the others; empty if they all line up.
  std::vector<Point> band_shifts{};

  SourcePtr colours_on(const Grid& grid) const;
};

/// From patches all over the scene, less the ground that `hidden`, which may be null, marks.
Fusion fit_fusion(const PlacedImage& colours, const PlacedImage& pan, const SourcePtr& hidden,
                  const FusionOptions& options, Report& report, Progress& progress);

}  // namespace cropmap::pipeline
