#pragma once

#include "pipeline/batch/options.h"

namespace cropmap::pipeline {

/// Maps the scenes that are new or changed, and brings the region up to date. The report's "exit_code" is 3 if a scene
/// failed or the region was held back.
Report batch(const BatchOptions& options, Progress& user);

}  // namespace cropmap::pipeline
