#pragma once

#include "pipeline/batch/inventory.h"

namespace cropmap::pipeline {

/// What mapping the pending scenes on this machine would take, and what ground would still be left without a scene.
Report forecast(const Inventory& inventory, const BatchOptions& options, const BatchFolder& folder);

}  // namespace cropmap::pipeline
