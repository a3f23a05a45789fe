#pragma once

#include "pipeline/batch/discovery.h"
#include "pipeline/region/edition.h"

// How a run tells operators and their tools how it went.
namespace cropmap::pipeline {

/// A row for each scene, and for each input that could not be looked at.
Table status_table(const Discovery& found);

/// In Prometheus's text format, from a run's report. One that failed has just "exit_code" and "seconds".
std::string metrics_text(const Report& run, const Edition& published, const BatchFolder& folder);

}  // namespace cropmap::pipeline
