#pragma once

#include "pipeline/batch/scene.h"
#include "pipeline/region/edition.h"

// Which scenes belong in a region. The rest are marked as skipped.
namespace cropmap::pipeline {

/// Those within `dates`. Without any, those of the half year that has the most of the `published` scenes, then the
/// most of all, and then is the latest.
void select_season(std::vector<BatchScene>& scenes, const std::optional<std::array<std::string, 2>>& dates,
                   const Edition& published, Progress& progress);

void select_within(std::vector<BatchScene>& scenes, const std::string& clip);

}  // namespace cropmap::pipeline
