#pragma once

#include "core/pixel_areas.h"
#include "core/progress.h"
#include "core/source.h"
#include "core/table.h"
#include "io/staging.h"
#include "pipeline/job.h"

// What the commands that give results of a class map have in common.
namespace cropmap::pipeline {

bool is_csv(const std::filesystem::path& path);

/// For a CSV, or a vector file in `crs` with its companions.
io::Staging stage_output(const OutputOptions& output, const std::string& crs, const SourceInfo& map);

/// Warns if the map has no CRS to measure them by.
PixelAreas measure_pixels(const SourceInfo& map, Progress& progress);

/// An object for each row.
Report as_report(const Table& table);

}  // namespace cropmap::pipeline
