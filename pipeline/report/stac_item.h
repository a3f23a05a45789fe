#pragma once

#include <string>
#include <vector>

#include "core/legend.h"
#include "core/source.h"
#include "pipeline/job.h"

namespace cropmap::pipeline {

/// A STAC item for the `files` of a map, which lie beside it. Each entry of `facts` becomes a property with the prefix
/// "cropmap:". It is handed on, so passwords and the queries of URLs are left out of every text.
Report stac_item(const SourceInfo& map, const Legend& legend, const std::vector<std::string>& files,
                 const Report& facts);

}  // namespace cropmap::pipeline
