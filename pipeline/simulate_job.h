#pragma once

#include <cstdint>

#include "core/progress.h"
#include "pipeline/job.h"

namespace cropmap::pipeline {

/// Writes ms.tif, pan.tif, labels.tif and classes.csv to a folder. `size` is in panchromatic pixels.
Report simulate(int size, std::uint64_t seed, const OutputOptions& output, Progress& progress);

}  // namespace cropmap::pipeline
