#pragma once

#include <cstdint>

#include "core/progress.h"
#include "pipeline/job.h"
#include "pipeline/simulation/gaofen.h"

namespace cropmap::pipeline {

struct SimulateOptions {
  enum class Sensor : std::uint8_t {
    /// A Level 1A delivery.
    gf2,
    /// A six-band mosaic of surface reflectance.
    uav,
    /// A map-projected multispectral and panchromatic pair.
    pair,
  };

  Sensor sensor = Sensor::gf2;
  /// Of the finest image.
  int width = 0;
  int height = 0;
  std::uint64_t seed = 0;
  bool bare = false;
  GaofenSettings gaofen{};
  /// The delivery's files in place of their archive.
  bool unpacked = false;
  /// Whether to write truth.tif, labels.tif and clouds.tif.
  bool with_truth = true;
  /// Its path is a folder.
  OutputOptions output{};
};

Report simulate(const SimulateOptions& options, Progress& progress);

}  // namespace cropmap::pipeline
