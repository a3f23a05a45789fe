#pragma once

#include "core/legend.h"
#include "core/table.h"
#include "postprocess/area_estimate.h"

namespace cropmap::pipeline {

/// How the names of columns of areas end.
inline const char* unit_of(const PixelAreas& areas) { return areas.known() ? "ha" : "pixels"; }

/// A row for each class of `legend`, with its corrected area if there is an `estimate`.
Table class_table(const Legend& legend, const postprocess::ClassCovers& covers, const PixelAreas& areas,
                  const postprocess::AreaEstimate* estimate = nullptr);

/// Appends the corrected area and its margin, or empty cells.
void append_estimate(const postprocess::AreaEstimate& estimate, int value, const PixelAreas& areas, TableRow& row);

}  // namespace cropmap::pipeline
