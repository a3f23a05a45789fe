#pragma once

#include <map>
#include <string>
#include <string_view>

#include "pipeline/job.h"

// What the reports' pages have in common.
namespace cropmap::pipeline {

/// Fills the slots in double braces in one pass, so that nothing that is filled in is taken for a slot.
std::string filled(std::string_view page, const std::map<std::string_view, std::string>& slots);

/// Any JSON, as nested lists of definitions.
std::string as_markup(const Report& value);

/// Empty if there is nothing to warn of.
std::string warning_list(bool simulated, const Report& warnings);

}  // namespace cropmap::pipeline
