#pragma once

#include <ostream>

#include "pipeline/job.h"

// The tables that several commands print for people.
namespace cropmap::pipeline::cli {

/// From `report_scores`.
void print_scores(const Report& scores, std::ostream& out);
void print_confusion(const Report& scores, std::ostream& out);
/// From `class_table`.
void print_areas(const Report& areas, std::ostream& out);
/// Nothing unless `report` has a ZoneTable's summary.
void print_zone_summary(const Report& report, std::ostream& out);

/// What a lower precision costs a model.
std::string cost_text(const Report& cost);

}  // namespace cropmap::pipeline::cli
