#pragma once

#include "pipeline/map_job.h"

namespace cropmap::pipeline {

/// Maps one scene of a batch, in a process of its own. It tells `out`, in lines of JSON, how it is going, and at last
/// either the parts of a SceneRecord that it knows or why the scene is too cloudy. The files `to_fetch`, if there are
/// any, are first copied from their server.
void map_for_batch(MapOptions options, const std::vector<std::string>& to_fetch, std::ostream& out);

}  // namespace cropmap::pipeline
