#pragma once

#include "pipeline/batch/inventory.h"
#include "pipeline/batch/run_log.h"

namespace cropmap::pipeline {

/// The --device of each scene that is mapped at the same time. `gpus` is how many the machine has.
std::vector<std::string> devices_for(const std::string& wanted, int gpus, std::optional<int> jobs, int threads);
std::vector<std::string> devices_for(const BatchOptions& options);

/// Claims and maps the `scenes`, each in a process of its own. Each ends up mapped, unchanged, skipped, failed or
/// claimed. Returns whether the disk was full for one that it had not been full for before.
bool map_scenes(const std::vector<BatchScene*>& scenes, const BatchOptions& options, const BatchFolder& folder,
                const Inventory& inventory, RunLog& log);

}  // namespace cropmap::pipeline
