#pragma once

#include "pipeline/job.h"
#include "pipeline/report/preview.h"

namespace cropmap::pipeline {

/// page.html, with its slots in double braces.
std::string_view page_template();

/// One page that needs no other file, and says what the STAC `item` says.
std::string report_page(const Report& item, const Grid& grid, const Legend& legend, const Pictures& pictures);

}  // namespace cropmap::pipeline
