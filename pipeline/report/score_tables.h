#pragma once

#include <string>

#include "core/legend.h"
#include "pipeline/job.h"

// Markup for what `report_scores` gives.
namespace cropmap::pipeline {

std::string score_text(const Report& value);
/// With its colour.
std::string class_name_markup(const MapClass& entry);

/// `before_balancing` may be null.
std::string score_rows(const Report& scores, const Report& before_balancing, const Legend& legend);
std::string confusion_rows(const Report& scores, const Legend& legend);

}  // namespace cropmap::pipeline
