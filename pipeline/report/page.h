#pragma once

#include "pipeline/job.h"
#include "pipeline/report/preview.h"

namespace cropmap::pipeline {

struct PageExtras {
  /// The URL of a picture that lies over the others.
  std::string overlay{};
  /// Markup for below the map.
  std::string section{};
};

/// One page that needs no other file, and says what the STAC `item` says.
std::string report_page(const Report& item, const Grid& grid, const Legend& legend, const Pictures& pictures,
                        const PageExtras& extras = {});

}  // namespace cropmap::pipeline
